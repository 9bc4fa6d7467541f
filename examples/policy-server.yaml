# For lerobot-policy-server: an SO-101 policy with one wrist camera. The features must be those of its dataset.
deployment: so101
semantics: &units so101-degrees
model: {repo_or_path: runs/bowl/checkpoints/last/pretrained_model, device: cpu}
zenoh: {listen_endpoints: [tcp/127.0.0.1:7447]}
features:
  - name: observation.state
    shape: [6]
    dtype: float32
    names: &joints [shoulder_pan.pos, shoulder_lift.pos, elbow_flex.pos, wrist_flex.pos, wrist_roll.pos, gripper.pos]
    semantics: *units
  - {name: observation.images.wrist, shape: [48, 64, 3], dtype: uint8, kind: rgb, semantics: *units}
action_feature: {name: action, shape: [6], dtype: float32, names: *joints, semantics: *units}

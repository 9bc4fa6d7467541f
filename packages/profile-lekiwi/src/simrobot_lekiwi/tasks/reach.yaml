# The ball floats where the front camera sees it.
formatVersion: 1
seconds: 3
objects:
  target:
    sphere: 0.04
    color: red
    marker: true
    at: {from: [0.080215, 0.000462], distance: [0.27, 0.33], bearing: [-0.4, 0.4], z: [0.06, 0.16]}  # from the shoulder
goals:
  - say: Move the gripper to the red ball.
    success: [{reached: [gripper, target]}]

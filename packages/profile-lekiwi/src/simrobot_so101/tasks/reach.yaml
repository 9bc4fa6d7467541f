# The ball floats over the table.
formatVersion: 1
seconds: 5
objects:
  target: {sphere: 0.03, color: [red, green, blue], marker: true, at: {distance: [0.2, 0.34], bearing: [-0.7, 0.7], z: [0.05, 0.2]}}
goals:
  - say: ["Move the gripper to the {target.color} ball.", "Touch the {target.color} ball.", Reach for the ball.]
    success: [{reached: [gripper, target], within: 0.02}]

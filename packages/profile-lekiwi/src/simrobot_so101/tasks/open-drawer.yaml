# The drawer faces the robot.
formatVersion: 1
seconds: 15
objects:
  drawer: {use: drawer, at: {x: [0.33, 0.36], y: [-0.08, 0.08], yaw: [-0.35, 0.35]}}
goals:
  - say: [Open the drawer., Pull the drawer out., Pull the white handle to open the drawer.]
    success: [{opened: drawer}]

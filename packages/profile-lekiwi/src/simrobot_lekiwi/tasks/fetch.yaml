# From the low table to a tray by the doorway, round a stool.
formatVersion: 1
scene: room
seconds: 45
objects:
  can: {use: can, color: [red, green, blue, yellow], at: {x: [0.8, 1.3], y: [0.83, 0.86]}}
  stool: {cylinder: [0.24, 0.3], color: brown, fixed: true, at: {x: [0.55, 0.75], y: [-0.3, -0.1]}}
  tray: {use: tray, color: white, fixed: true, at: {x: [-0.1, 0.4], y: [-1.3, -1.1], yaw: [-3.1, 3.1]}}
goals:
  - say:
      - Fetch the {can.color} can from the table, and put it on the tray.
      - Bring the {can.color} can to the tray by the door.
      - Take the can off the table and leave it on the tray.
    success: [{inside: [can, tray]}]

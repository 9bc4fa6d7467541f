# The bar lies where only the right arm can reach it.
formatVersion: 1
seconds: 30
objects:
  bar: {use: bar, color: [orange, red, green], at: {x: [0.18, 0.24], y: [-0.27, -0.22], yaw: [0.9, 1.7]}}
goals:
  - say:
      - Hand the {bar.color} bar from the right arm to the left.
      - Pass the bar to the left gripper.
      - Pick up the {bar.color} stick and give it to the other arm.
    success: [{lifted: bar, by: left}]

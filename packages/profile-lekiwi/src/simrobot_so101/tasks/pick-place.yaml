# The cube starts to the robot's right, and the bin to its left.
formatVersion: 1
seconds: 20
objects:
  cube: {use: block, color: [red, green, yellow], mass: 0.02, at: {x: [0.17, 0.28], y: [-0.14, 0], yaw: [-3.1, 3.1]}}
  bin: {use: bin, scale: 0.8, fixed: true, at: {x: [0.18, 0.24], y: [0.1, 0.15], yaw: [-0.4, 0.4]}}
goals:
  - say:
      - Put the {cube.color} cube in the blue bin.
      - Pick up the {cube.color} block and drop it into the bin.
      - Move the cube into the box.
    success: [{inside: [cube, bin]}]

# Three unlike things go into one bin.
formatVersion: 1
seconds: 50
objects:
  bin: {use: bin, fixed: true, at: {x: [0.16, 0.2], y: [0.15, 0.18]}}
  block: {use: block, color: [red, green], at: {x: [0.16, 0.28], y: [-0.16, 0.03], yaw: [-3.1, 3.1]}}
  ball: {use: ball, color: [orange, white], at: {x: [0.16, 0.28], y: [-0.16, 0.03]}}
  brick: {use: brick, color: [yellow, purple], at: {x: [0.16, 0.28], y: [-0.16, 0.03], yaw: [-3.1, 3.1]}}
goals:
  - say: [Clear the table., Put everything in the blue bin., Tidy all the toys into the box.]
    success: [{inside: [block, bin]}, {inside: [ball, bin]}, {inside: [brick, bin]}]

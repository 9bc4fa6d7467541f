# Three things lie about on the rug.
formatVersion: 1
scene: room
seconds: 75
objects:
  bin: {use: bin, fixed: true, at: {x: [0.95, 1.15], y: [-0.1, 0.1], yaw: [-0.8, 0.8]}}
  block: {use: block, color: [red, yellow, green], at: {x: [0.52, 0.7], y: [-0.45, -0.2], yaw: [-3.1, 3.1]}}
  brick: {use: brick, color: [orange, purple], at: {x: [0.52, 0.7], y: [0.2, 0.4], yaw: [-3.1, 3.1]}}
  wedge: {use: wedge, color: [pink, white], at: {x: [1.3, 1.5], y: [-0.5, -0.3], yaw: [-3.1, 3.1]}}
goals:
  - say: [Tidy the toys into the bin., Put everything on the rug into the blue bin., Clear the rug.]
    success: [{inside: [block, bin]}, {inside: [brick, bin]}, {inside: [wedge, bin]}]

# The sentence says which block goes on top.
formatVersion: 1
seconds: 20
objects:
  top: {use: block, color: [red, green, blue, yellow], at: {x: [0.17, 0.27], y: [-0.12, 0.12], yaw: [-3.1, 3.1]}}
  bottom: {use: block, color: [red, green, blue, yellow], at: {x: [0.17, 0.27], y: [-0.12, 0.12], yaw: [-3.1, 3.1]}}
goals:
  - say:
      - Stack the {top.color} block on the {bottom.color} block.
      - Put the {top.color} cube on top of the {bottom.color} one.
      - Build a tower, with {bottom.color} below and {top.color} above.
    success: [{onTop: [top, bottom]}]

# The bin is beyond the cube and to one side, where the front camera sees it from the cube.
formatVersion: 1
seconds: 25
objects:
  cube: {use: block, color: red, mass: 0.02, at: {distance: [0.55, 0.8], bearing: [-0.4, 0.4], yaw: [-3.141592653589793, 3.141592653589793]}}
  bin: {use: bin, fixed: true, at: {from: cube, distance: [0.35, 0.5], bearing: [0.3, 0.7], mirror: true}}
goals:
  - say: Put the red cube in the blue bin.
    success: [{inside: [cube, bin]}]

# The cube is in the front camera's view, and beyond the arm's reach.
formatVersion: 1
seconds: 15
objects:
  cube: {use: block, color: red, mass: 0.02, at: {distance: [0.55, 0.8], bearing: [-0.4, 0.4], yaw: [-3.141592653589793, 3.141592653589793]}}
goals:
  - say: Pick up the red cube.
    success: [{lifted: cube, height: 0.085}]

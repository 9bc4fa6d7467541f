# A cube of 30 mm.
formatVersion: 1
seconds: 12
objects:
  cube: {use: block, color: [red, green, blue, yellow], mass: 0.02, at: {x: [0.17, 0.28], y: [-0.12, 0.12], yaw: [-3.1, 3.1]}}
goals:
  - say: ["Pick up the {cube.color} cube.", "Lift the {cube.color} block.", Grab the cube and hold it up.]
    success: [{lifted: cube}]

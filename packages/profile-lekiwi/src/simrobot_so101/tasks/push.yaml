# The puck is too wide for the fingers.
formatVersion: 1
seconds: 20
objects:
  puck: {use: puck, color: [red, blue, orange], mass: 0.08, friction: 0.4, at: {x: [0.21, 0.25], y: [-0.05, 0.05]}}
  target: {use: pad, marker: true, at: {from: puck, distance: [0.1, 0.14], bearing: [0.9, 1.7], mirror: true}}
goals:
  - say: ["Push the {puck.color} puck onto the green spot.", Slide the disc over to the green mark., Push the puck to the target.]
    success: [{near: [puck, target], within: 0.02}]

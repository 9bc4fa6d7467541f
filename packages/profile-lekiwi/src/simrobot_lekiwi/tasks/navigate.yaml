# The obstacle stands about halfway to the disc.
formatVersion: 1
seconds: 15
objects:
  goal: {use: beacon, marker: true, at: {distance: [1.0, 1.5], bearing: [-0.3, 0.3]}}
  obstacle: {cylinder: [0.12, 0.08], color: orange, fixed: true, at: {from: goal, distance: [0.5, 0.65], bearing: [2.98, 3.3]}}
goals:
  - say: Drive round the obstacle and stop on the green disc.
    success: [{reached: [base, goal]}]

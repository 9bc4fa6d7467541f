# Nothing but the sentence says which block goes in which bowl.
formatVersion: 1
seconds: 35
objects:
  left_bowl: {use: bowl, color: [white, purple, orange], fixed: true, at: {x: [0.16, 0.2], y: [0.15, 0.17]}}
  right_bowl: {use: bowl, color: [white, purple, orange], fixed: true, at: {x: [0.16, 0.2], y: [-0.17, -0.15]}}
  first: {use: block, color: [red, green, blue], at: {x: [0.18, 0.28], y: [-0.06, 0.06], yaw: [-3.1, 3.1]}}
  second: {use: block, color: [red, green, blue], at: {x: [0.18, 0.28], y: [-0.06, 0.06], yaw: [-3.1, 3.1]}}
goals:
  - say:
      - Put the {first.color} block in the {left_bowl.color} bowl, and the {second.color} block in the {right_bowl.color} bowl.
      - The {first.color} cube goes in the left bowl, and the {second.color} cube in the right one.
    success: [{inside: [first, left_bowl]}, {inside: [second, right_bowl]}]
  - say:
      - Put the {first.color} block in the {right_bowl.color} bowl, and the {second.color} block in the {left_bowl.color} bowl.
      - The {first.color} cube goes in the right bowl, and the {second.color} cube in the left one.
    success: [{inside: [first, right_bowl]}, {inside: [second, left_bowl]}]

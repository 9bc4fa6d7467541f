# A simrobot task. Lengths are full sizes in metres, and angles are in radians.
# The robot stands at the origin and faces +X, with +Y to its left.
formatVersion: 1

# A scene from `simrobot plugins`, an MJCF file, or a file like this one with no goals.
scene: tabletop
seconds: 20

# Each object has one shape: box, cylinder, sphere, use (a built-in object) or mesh (your own file).
# A pair of numbers under `at` is a range, and a list of colours is a choice. Each episode draws from them.
objects:
  block:
    box: [0.03, 0.03, 0.03]
    color: [red, green, blue]
    at: {x: [0.18, 0.26], y: [-0.12, -0.02], yaw: [-3.1, 3.1]}
  bowl:
    use: bowl
    fixed: true
    at: {x: 0.2, y: 0.12}
  # mug:
  #   mesh: mug.stl  # from this file's folder, with Z up
  #   scale: 0.001   # for a mesh in millimetres
  #   mass: 0.06
  #   at: {x: 0.2, y: -0.2}

# cameras:
#   side: {position: [0.2, -0.5, 0.3], lookAt: [0.2, 0, 0], fovy: 50}

# Each episode draws one goal, and one of its sentences. All of its conditions must hold:
# lifted, inside, onTop, near, upright, opened, closed or reached.
goals:
  - say: ["Put the {block.color} block in the bowl.", Drop the block into the bowl.]
    success: [{inside: [block, bowl]}]
  - say: ["Pick up the {block.color} block."]
    success: [{lifted: block}]

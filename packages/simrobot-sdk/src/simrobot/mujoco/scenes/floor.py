"""The default scene."""

import mujoco

from simrobot.mujoco.scenes.parts import add_daylight
from simrobot.scene import Scene


class Floor(Scene):
    """An endless chequered floor under a sky, so that motion shows in every picture."""

    def build(self, spec: mujoco.MjSpec) -> None:
        add_daylight(spec)
        spec.add_texture(
            name="floor",
            type=mujoco.mjtTexture.mjTEXTURE_2D,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
            rgb1=[1, 1, 1],
            rgb2=[0.8, 0.8, 0.8],
            width=128,
            height=128,
        )
        material = spec.add_material(name="floor", rgba=[0.62, 0.66, 0.7, 1], texrepeat=[5, 5], texuniform=True)
        material.specular = 0
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "floor"
        spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[10, 10, 5], material="floor")

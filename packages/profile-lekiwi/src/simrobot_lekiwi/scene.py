"""A chequered floor under a sky and a sun, so that motion shows in every picture."""

import mujoco


def add_scene(spec: mujoco.MjSpec) -> None:
    # The clipping planes are multiples of the extent, which would otherwise change with whatever a task adds.
    spec.stat.extent, spec.stat.center = 0.6, [0, 0, 0.12]
    spec.visual.map.znear, spec.visual.map.zfar = 0.01, 60
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.35] * 3, [0.3] * 3
    spec.visual.headlight.specular = [0] * 3
    spec.visual.global_.azimuth, spec.visual.global_.elevation = 140, -20
    spec.add_texture(
        name="sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=[0.55, 0.7, 0.9],
        rgb2=[1, 1, 1],
        width=32,
        height=32,
    )
    spec.add_texture(
        name="floor",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[1, 1, 1],
        rgb2=[0.8, 0.8, 0.8],
        width=128,
        height=128,
    )
    material = spec.add_material(name="floor", rgba=[0.62, 0.66, 0.7, 1], texrepeat=[5, 5], texuniform=True, specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "floor"
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[10, 10, 5], material="floor")
    spec.worldbody.add_light(
        name="sun",
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=[1, 0.6, 3],
        dir=[-1, -0.6, -3],
        diffuse=[0.55] * 3,
        specular=[0.1] * 3,
    )

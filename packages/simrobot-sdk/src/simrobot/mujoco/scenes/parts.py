"""The parts that the built-in scenes are made of."""

import mujoco


def add_daylight(spec: mujoco.MjSpec) -> None:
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
    spec.worldbody.add_light(
        name="sun",
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=[1, 0.6, 3],
        dir=[-1, -0.6, -3],
        diffuse=[0.55] * 3,
        specular=[0.1] * 3,
    )

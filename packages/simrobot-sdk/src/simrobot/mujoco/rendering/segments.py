"""The ids of a segmentation, and what each one is called."""

from __future__ import annotations

import mujoco

_FIXED_LABELS = ("background", "distractor", "other")
_DISTRACTOR, _OTHER = 1, 2
_GEOM = int(mujoco.mjtObj.mjOBJ_GEOM)


class Segments:
    """Each body has an id. The world body is the whole scene, so its geoms go by their names, or their materials'.

    Attributes:
        labels: Each id's name. `other` is what is no geom, such as a tendon or a flex.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        names = [_label(model, geom) for geom in range(model.ngeom)]
        self.labels = [*_FIXED_LABELS, *dict.fromkeys(names)]
        ids = {label: index for index, label in enumerate(self.labels)}
        self._geom_ids = [ids[name] for name in names]

    def number(self, scene: mujoco.MjvScene, props: int) -> None:
        """Give the scene's geoms their ids, of which the last `props` are distractors."""
        first_prop = scene.ngeom - props
        for index, geom in enumerate(scene.geoms[: scene.ngeom]):
            if index >= first_prop:
                segment = _DISTRACTOR
            else:
                segment = self._geom_ids[geom.objid] if geom.objtype == _GEOM else _OTHER
            geom.segid = segment - 1  # MuJoCo adds 1, to keep 0 for the background.


def _label(model: mujoco.MjModel, geom: int) -> str:
    if body := model.geom_bodyid[geom]:
        return model.body(body).name or f"body {body}"
    material = model.geom_matid[geom]
    return model.geom(geom).name or (model.mat(material).name if material >= 0 else "world")

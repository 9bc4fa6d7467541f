"""The compiled hulls against the source STLs, which are placed here from the URDF with none of the generator's code."""

from collections import defaultdict
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from trimesh.transformations import euler_matrix, rotation_matrix, translation_matrix

from simrobot_lekiwi.model import build

pytestmark = pytest.mark.assets

# The URDF's folded zero in LeRobot's calibration, and the sign of each joint, by the link that it moves.
CALIBRATION = {
    "Rotation_Pitch_08i-v1": (0, 1),
    "SO_ARM100_08k_116_Square-v1": (np.radians(-95), -1),
    "SO_ARM100_08k_Mirror-v1": (np.radians(85), -1),
    "Wrist_Roll_Pitch_08i-v1": (np.radians(75), -1),
    "Wrist_Roll_08c-v1": (1.61948, -1),
    "Moving_Jaw_08d-v1": (0, -1),
}
AWAY = [0, 0, 5]
FOLDED = [zero for zero, _ in CALIBRATION.values()]


def origin(element):
    xyz, rpy = (np.array(element.find("origin").get(name).split(), float) for name in ["xyz", "rpy"])
    return translation_matrix(xyz) @ euler_matrix(*rpy)


class Arm:
    """The model with a loose probe, and the URDF's arm meshes in the same pose."""

    def __init__(self, folder):
        self.urdf = ElementTree.parse(folder / "LeKiwi.urdf")
        self.files = {path.stem: trimesh.load_mesh(path).apply_scale(0.001) for path in folder.glob("meshes/*.stl")}
        spec = build()
        spec.worldbody.add_body(mocap=True, pos=AWAY).add_geom(name="probe", size=[0.001, 0, 0])
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.hulls = defaultdict(list)
        for geom in np.flatnonzero((self.model.geom_contype > 0) & (self.model.geom_dataid >= 0)):
            self.hulls[self._part(geom)].append(geom)

    def pose(self, angles):
        self.data.qpos[7:13] = angles
        mujoco.mj_kinematics(self.model, self.data)
        turns = {link: sign * (q - zero) for (link, (zero, sign)), q in zip(CALIBRATION.items(), angles, strict=True)}
        frames = dict(self._descend("Base_08q-v1", euler_matrix(0, 0, -np.pi / 2), turns))
        shift = self.data.joint("arm_shoulder_pan").xanchor - frames["Rotation_Pitch_08i-v1"][:3, 3]
        self.meshes = {
            link: self.files[link]
            .copy()
            .apply_transform(translation_matrix(shift) @ frame @ origin(self.urdf.find(f"link[@name='{link}']/visual")))
            for link, frame in frames.items()
        }

    def _descend(self, link, frame, turns):
        yield link, frame
        for joint in self.urdf.iterfind(f"joint/parent[@link='{link}']/.."):
            child, below = joint.find("child").get("link"), frame @ origin(joint)
            if child in turns:
                below = below @ rotation_matrix(turns[child], np.array(joint.find("axis").get("xyz").split(), float))
            yield from self._descend(child, below, turns)

    def _part(self, geom):
        return self.model.geom(geom).name.rsplit("_", 1)[0]

    def probe(self, point, radius):
        """The parts that a ball touches, by MuJoCo's own collision detection."""
        ball = self.model.geom("probe")
        ball.size[0], self.data.mocap_pos = radius, point
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))
        touched = {self._part(other) for first, other in self._collide().geom if first == ball.id}
        self.data.mocap_pos = AWAY
        return touched

    def self_contacts(self):
        contacts = self._collide()
        return contacts.pos[contacts.geom[:, 0] != self.model.geom("floor").id]

    def _collide(self):
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return self.data.contact

    def hull_triangles(self, part):
        model, triangles = self.model, []
        for geom in self.hulls[part]:
            mesh, placed = model.mesh(model.geom_dataid[geom]), self.data.geom(geom)
            vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]] @ placed.xmat.reshape(3, 3).T
            triangles.append((vertices + placed.xpos)[model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]])
        return np.concatenate(triangles)

    def parts(self):
        """Each URDF link's part here: the one whose hulls have the nearest bounding box."""
        bounds = {part: trimesh.PointCloud(self.hull_triangles(part).reshape(-1, 3)).bounds for part in self.hulls}
        return {
            link: min(bounds, key=lambda part: np.abs(bounds[part] - mesh.bounds).max())
            for link, mesh in self.meshes.items()
        }


@pytest.fixture(scope="module")
def arm(assets):
    return Arm(assets / "lekiwi/URDF")


def point_distance(triangles, point):
    nearest = trimesh.triangles.closest_point(triangles, np.broadcast_to(point, (len(triangles), 3)))
    return np.nanmin(np.linalg.norm(nearest - point, axis=1))


def nearest_points(first, second):
    """The exact closest points of two separate sets of triangles: corner to face, or edge to edge."""
    bound = KDTree(first.reshape(-1, 3)).query(second.reshape(-1, 3))[0].min()
    apart = np.maximum(first.min(1)[:, None] - second.max(1), second.min(1) - first.max(1)[:, None]).clip(0)
    i, j = np.nonzero(np.linalg.norm(apart, axis=-1) <= bound)
    a, b, found = first[i], second[j], []
    for k in range(3):
        found += [(a[:, k], trimesh.triangles.closest_point(b, a[:, k]))]
        found += [(trimesh.triangles.closest_point(a, b[:, k]), b[:, k])]
        for m in range(3):
            u, v, w = a[:, k - 1] - a[:, k], b[:, m - 1] - b[:, m], b[:, m] - a[:, k]
            normal = np.cross(u, v)
            s, t = (np.vecdot(np.cross(w, e), normal) / (np.vecdot(normal, normal) + 1e-30) for e in (v, u))
            found += [(a[:, k] + s.clip(0, 1)[:, None] * u, b[:, m] + t.clip(0, 1)[:, None] * v)]
    p, q = np.concatenate(found, axis=1)
    best = np.nanargmin(np.linalg.norm(p - q, axis=1))
    return p[best], q[best]


def beyond(triangles, point, normal):
    soup = trimesh.triangles.to_kwargs(triangles)
    vertices, faces, _ = trimesh.intersections.slice_faces_plane(soup["vertices"], soup["faces"], normal, point)
    return vertices[faces]


def test_the_oracle_finds_corner_to_face_and_edge_to_edge():
    floor = np.array([[[-1.0, -1, 0], [1, -1, 0], [0, 2, 0]]])
    spike = np.array([[[0, 0, 0.5], [0, 1, 3], [1, 0, 3]]])
    blade = np.array([[[0, -1.3, -1], [0, -1.3, 1], [0, -4, 0]]])
    assert np.array(nearest_points(floor, spike)) == pytest.approx(np.array([[0, 0, 0], [0, 0, 0.5]]))
    assert np.array(nearest_points(floor, blade)) == pytest.approx(np.array([[0, -1, 0], [0, -1.3, 0]]))


@pytest.mark.parametrize("angles", [FOLDED, [0.7, 0.3, -0.6, 0.5, -1, 0.6]])
def test_a_ball_at_each_of_108_extreme_points_touches_that_part(arm, angles):
    arm.pose(angles)
    parts = arm.parts()
    assert len(set(parts.values())) == 18
    for link, mesh in arm.meshes.items():
        for direction in np.vstack([np.eye(3), -np.eye(3)]):
            extreme = mesh.vertices[(mesh.vertices @ direction).argmax()]
            assert parts[link] in arm.probe(extreme, 0.0005), (link, direction)
            assert parts[link] not in arm.probe(extreme + 0.0015 * direction, 0.0005), (link, direction)


def test_the_hulls_stay_within_four_millimetres_of_the_meshes(arm):
    """Rays from all round find the hulls' outside; their other faces lie deep in the part."""
    arm.pose(FOLDED)
    excess = []
    for link, part in arm.parts().items():
        mesh = arm.meshes[link]
        for direction in trimesh.unitize(np.random.default_rng(0).normal(size=(20, 3))):
            start = mesh.centroid + 0.3 * direction
            distances = [mujoco.mj_rayMesh(arm.model, arm.data, geom, start, -direction) for geom in arm.hulls[part]]
            if hits := [distance for distance in distances if distance > 0]:
                excess.append(point_distance(mesh.triangles, start - min(hits) * direction))
    assert len(excess) > 250
    assert max(excess) < 0.004
    assert np.median(excess) < 0.0005


@pytest.mark.parametrize(("ratio", "millimetres"), [(0, 1.47), (0.5, 41.10), (1, 64.88)])
def test_finger_gaps_match_the_cad_with_no_false_contact(arm, ratio, millimetres):
    """The ratios are of the specification's 1.08 rad."""
    arm.pose([0, 0, 0, 0, 0, -0.18 + 1.08 * ratio])
    # The fingers are what lies over 70 mm from the wrist while they are closed; nearer in is the hinge.
    forward, hinge = np.array([1.0, 0, 0]), arm.data.joint("arm_gripper")
    plane = arm.data.body("gripper").xpos + 0.07 * forward
    opened = rotation_matrix(1.08 * ratio, hinge.xaxis, hinge.xanchor)
    cuts = [(plane, forward), ((opened @ [*plane, 1])[:3], opened[:3, :3] @ forward)]
    sources = [arm.meshes[link].triangles for link in ["Wrist_Roll_08c-v1", "Moving_Jaw_08d-v1"]]
    hulls = [arm.hull_triangles(part) for part in ["gripper_finger", "jaw_finger"]]
    (p, q), (a, b) = (nearest_points(*(beyond(t, *c) for t, c in zip(x, cuts, strict=True))) for x in (sources, hulls))
    gap = np.linalg.norm(p - q)
    assert 1000 * gap == pytest.approx(millimetres, abs=1)
    assert np.linalg.norm(a - b) == pytest.approx(gap, abs=0.001)
    for share in np.linspace(0.3, 0.7, 5):
        assert arm.probe(p + share * (q - p), gap / 10) == set()
    assert arm.probe((p + q) / 2, gap / 2 + 0.0005) >= {"gripper_finger", "jaw_finger"}
    assert len(arm.self_contacts()) == 0


@pytest.mark.parametrize(
    ("joint", "end", "links"),
    [
        (0, -1.92, ["Base_08q-v1", "SO_ARM100_08k_Asym_Mirror_Clip-v1"]),
        (0, 1.92, ["Base_08q-v1", "SO_ARM100_08k_Asym_Mirror_Clip-v1"]),
        (2, 1.69, ["SO_ARM100_08k_116_Square-v1", "SO_ARM100_08k_Mirror-v1"]),
    ],
)
def test_where_the_hulls_stop_a_joint_the_real_parts_meet_too(arm, joint, end, links):
    angles = np.array([0, FOLDED[1], 0, 0, 0, 0])
    for angles[joint] in np.linspace(0, end, 1000):
        arm.data.qpos[7:13] = angles
        if len(points := arm.self_contacts()):
            break
    arm.pose(angles)
    assert sum(point_distance(arm.meshes[link].triangles, points[0]) for link in links) < 0.002

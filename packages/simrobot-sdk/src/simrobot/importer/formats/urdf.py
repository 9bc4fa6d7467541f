"""Rewrites URDF as people have it into URDF that MuJoCo reads whole."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from simrobot.importer.formats import mjcf, sizes
from simrobot.importer.formats.bundle import Bundle
from simrobot.importer.formats.document import Element
from simrobot.importer.formats.urdf_facts import MOVING, NO_LIMIT
from simrobot.importer.formats.urdf_shapes import Shapes

# Links with no inertia, or an impossible one, are common. The file's own <mujoco> element may override these.
_COMPILER = {"balanceinertia": "true", "boundmass": "1e-6", "boundinertia": "1e-9", "fusestatic": "false"}
_OPTION = {"integrator": "implicitfast"}


def check(root: Element) -> None:
    """Clean up its attributes, and refuse what is no URDF yet, or no tree of links."""
    for element in root.walk():
        element.attributes = {key: _cleaned(key, value) for key, value in element.attributes.items()}
    _refuse_xacro(root)
    _check_tree(root)


def _cleaned(key: str, value: str) -> str:
    """Files are published with an old xacro's `$(optenv NAME DEFAULT)` left in, and with commas after numbers."""
    value = re.sub(r"\$\(optenv \w+ ([^$()]*)\)", r"\1", value)
    # A comma with no space after it may be a decimal point, and is refused.
    return re.sub(r",\s+", " ", value) if key in ("xyz", "rpy", "size", "scale", "rgba") else value


def is_tied_to_world(root: Element) -> bool:
    """A root link named `world` is how Gazebo is told that a robot is bolted down."""
    return _root_name(root) == "world"


def rewrite(bundle: Bundle, root: Element, path: str, floating: bool) -> Element:
    """Return what MuJoCo needs of a robot that has passed `check`, with its meshes in the bundle."""
    own = Element("mujoco", children=[child for element in root.all("mujoco") for child in element.children])
    paths = mjcf.take_paths(own)
    settings = [
        _merge(own, "compiler", _COMPILER, {"discardvisual": "false"}),
        _merge(own, "option", _OPTION, {}),
        _merge(own, "size", {}, {}),
    ]
    parts = [child for child in root.children if child.tag in ("material", "link", "joint")]
    robot = replace(root, children=[Element("mujoco", children=settings), *parts])
    sizes.measure(robot, {}, bundle)
    meshdir = paths.get("meshdir", "") if paths.keys() & {"meshdir", "strippath"} else None
    shapes = Shapes(bundle, robot, path, meshdir)
    for link in robot.all("link"):
        shapes.rewrite(link)
    for element in robot.walk():
        element.children = [child for child in element.children if child.tag not in ("include", "texture")]
    for inertia in robot.all("link", "inertial", "inertia"):
        _mend_inertia(inertia)
    for joint in robot.all("joint"):
        _mend_joint(joint)
    _rename_root(robot, floating)
    return robot


def _merge(own: Element, tag: str, defaults: dict[str, str], forced: dict[str, str]) -> Element:
    stated = own.all(tag)
    attributes = {key: value for element in stated for key, value in element.attributes.items()}
    children = [child for element in stated for child in element.children]
    return replace(stated[0] if stated else Element(tag), attributes=defaults | attributes | forced, children=children)


def _mend_inertia(inertia: Element) -> None:
    """Drop products of inertia that no body could have. MuJoCo mends the moments."""
    matrix = np.array([[inertia.number("i" + "".join(sorted(a + b))) for b in "xyz"] for a in "xyz"])
    if np.isfinite(matrix).all() and np.linalg.eigvalsh(matrix)[0] < 1e-14:
        inertia.attributes |= {f"i{a}{a}": str(max(inertia.number(f"i{a}{a}"), 1e-9)) for a in "xyz"}
        inertia.attributes |= {"ixy": "0", "ixz": "0", "iyz": "0"}


def _mend_joint(joint: Element) -> None:
    if joint.get("type") == "fixed":
        joint.children = [child for child in joint.children if child.tag not in ("mimic", "axis", "limit")]
    for limit in joint.all("limit"):
        lower, upper = limit.number("lower"), limit.number("upper")
        # A joint whose limits are equal and not zero is held there by a constraint, later.
        if joint.get("type") == "continuous" or lower == upper or upper - lower > NO_LIMIT:
            limit.attributes = {key: value for key, value in limit.attributes.items() if key not in ("lower", "upper")}
        elif not lower < upper:  # MuJoCo would drop the limits and go on.
            raise limit.fault('its lower is not below its upper; correct them, or make the joint type="fixed".')
        else:  # Either is 0 by default, but MuJoCo would drop both if one were left out.
            limit.attributes |= {"lower": str(lower), "upper": str(upper)}


def _refuse_xacro(root: Element) -> None:
    # Expanded files often keep `$(find ...)` in Gazebo's and ros2_control's elements, which are not read.
    read = [element for child in root.children if child.tag in ("link", "joint") for element in child.walk()]
    macros = [element for element in root.walk() if element.tag.startswith("xacro:")]
    macros += [element for element in read if any(re.search(r"\$[{(]", v) for v in element.attributes.values())]
    if macros:
        raise macros[0].fault(
            "this is an unexpanded xacro, which is code and is run only when you name the .xacro file yourself. Give "
            "its path to `simrobot serve` or `simrobot profile init`, or run `xacro FILE > robot.urdf`."
        )


def _check_tree(root: Element) -> None:
    """For these faults, MuJoCo's own messages name no element."""
    if not root.all("link"):
        raise root.fault("it has no <link>; give the file that describes the robot's links and joints.")
    links, joints = _by_name(root.all("link")), _by_name(root.all("joint"))
    parents: dict[str, str] = {}
    for joint in root.all("joint"):
        for end in joint.all("parent") + joint.all("child"):
            if end.get("link") not in links:
                raise joint.fault(f"its {end.tag} is {end.get('link')!r}, and there is no such link; correct the name.")
        parent, child = _ends(joint)
        if child in parents:
            raise joint.fault(f"the link {child!r} has another parent already; remove one, for URDF must be a tree.")
        parents[child] = parent
        for mimic in joint.all("mimic") if joint.get("type") != "fixed" else []:
            leader = joints.get(mimic.get("joint"), joint)
            if leader is joint or leader.get("type") not in MOVING:
                raise joint.fault(f"it mimics {mimic.get('joint')!r}; name another revolute or prismatic joint.")
    roots = [name for name in links if name not in parents]
    if len(roots) > 1:
        raise links[roots[1]].fault(f"no joint connects it to {roots[0]!r}; add a joint, or remove the link.")
    rooted = set(roots)
    for name, link in links.items():
        chain: set[str] = set()
        while name not in rooted:
            if name in chain or name not in parents:
                raise link.fault("its joints form a loop; remove one, for URDF must be a tree.")
            chain.add(name)
            name = parents[name]
        rooted |= chain


def _by_name(elements: list[Element]) -> dict[str, Element]:
    named: dict[str, Element] = {}
    for element in elements:
        if (first := named.setdefault(element.get("name"), element)) is not element:
            raise element.fault(f"the {first.tag} on line {first.line} has this name too; rename one.")
    return named


def _ends(joint: Element) -> tuple[str, str]:
    parent, child = joint.all("parent"), joint.all("child")
    if not (parent and child):
        raise joint.fault("it lacks a <parent> or a <child>; give it both.")
    return parent[0].get("link"), child[0].get("link")


def _root_name(robot: Element) -> str:
    children = {_ends(joint)[1] for joint in robot.all("joint")}
    return next(link.get("name") for link in robot.all("link") if link.get("name") not in children)


def _rename_root(robot: Element, floating: bool) -> None:
    """MuJoCo takes a link named `world` for the world. That is right above a floating joint, and wrong if it floats."""
    old = _root_name(robot)
    if any(joint.get("type") == "floating" and _ends(joint)[0] == old for joint in robot.all("joint")):
        new = "world"
    else:
        new = "world link" if floating and old == "world" else old
    for element, key in [(e, "name") for e in robot.all("link")] + [(e, "link") for e in robot.all("joint", "parent")]:
        if element.get(key) == old:
            element.attributes[key] = new

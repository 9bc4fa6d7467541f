"""Rewrites URDF as people have it into URDF that MuJoCo reads whole."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from simrobot.importer import limits, sizes
from simrobot.importer.bundle import Bundle
from simrobot.importer.files import Files, folders_above, suffix
from simrobot.importer.formats import mjcf
from simrobot.importer.formats.document import Element, parse
from simrobot.importer.formats.meshes import Use

# Links with no inertia, or an impossible one, are common. The file's own <mujoco> element may override these.
_COMPILER = {"balanceinertia": "true", "boundmass": "1e-6", "boundinertia": "1e-9", "fusestatic": "false"}
_OPTION = {"integrator": "implicitfast"}
_NO_LIMIT = 1e6  # rad or m. Exporters write a range of zero, or one like ±1e16, for a joint that has none.


def rewrite(bundle: Bundle, root: Element, path: str, floating: bool) -> Element:
    """Return what MuJoCo needs of the robot, with its meshes in the bundle."""
    _refuse_xacro(root)
    _check_tree(root)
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
    for element in robot.walk():
        element.children = [child for child in element.children if child.tag not in ("include", "texture")]
    for link in robot.all("link"):
        link.children = [new for old in link.children for new in _shapes(bundle, old, path, paths)]
    for inertia in robot.all("link", "inertial", "inertia"):
        _mend_inertia(inertia)
    for joint in robot.all("joint"):
        _mend_joint(joint)
    _root_link(robot, floating)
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
        if joint.get("type") == "continuous" or lower == upper == 0 or upper - lower > _NO_LIMIT:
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
        raise macros[0].fault("this is an unexpanded xacro; run `xacro FILE > robot.urdf` and use robot.urdf.")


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
            if leader is joint or leader.get("type") not in ("revolute", "continuous", "prismatic"):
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


def _root_link(robot: Element, floating: bool) -> None:
    """MuJoCo takes a link named `world` for the world. That is right above a floating joint, and wrong if it floats."""
    children = {_ends(joint)[1] for joint in robot.all("joint")}
    old = next(link.get("name") for link in robot.all("link") if link.get("name") not in children)
    if any(joint.get("type") == "floating" and _ends(joint)[0] == old for joint in robot.all("joint")):
        new = "world"
    else:
        new = "world link" if floating and old == "world" else old
    for element, key in [(e, "name") for e in robot.all("link")] + [(e, "link") for e in robot.all("joint", "parent")]:
        if element.get(key) == old:
            element.attributes[key] = new


def _shapes(bundle: Bundle, shape: Element, path: str, paths: dict[str, str]) -> list[Element]:
    """A link's child, with its mesh in the bundle. A visual of several colours becomes one visual for each."""
    geometry = [child for element in shape.all("geometry") for child in element.children]
    meshes = [element for element in shape.walk() if element.tag.lower() == "mesh"]
    if not meshes:
        return [] if shape.tag in ("visual", "collision") and all(map(_is_placeholder, geometry)) else [shape]
    if geometry != meshes[:1] or len(meshes) > 1:
        raise meshes[-1].fault("a <visual> or <collision> holds one <geometry> with one shape; give it its own.")
    mesh = meshes[0]
    found = _locate(bundle, mesh, path, paths)
    if suffix(found) == ".stl" and bundle.files.size(found) in (80, 84) and not any(bundle.files.read(found)[80:]):
        return []  # only a header, which is how a CAD exporter writes a link that is just a frame
    scale = mesh.get("scale", "1").split()
    scale = scale * 3 if len(scale) == 1 else scale
    shapes = []
    use = Use.COLOURED if shape.tag == "visual" else Use.SOLID
    for name, read in bundle.mesh(mesh, found, suffix(found), tuple(scale), use):
        rgba = read.rgba
        part = replace(mesh, attributes={"filename": name, "scale": " ".join(scale)}, children=[])
        material = shape.all("material")
        if rgba:
            material = [Element("material", {"name": ""}, [Element("color", {"rgba": " ".join(map(str, rgba))})])]
        children = [*shape.all("origin"), Element("geometry", children=[part]), *material]
        shapes.append(replace(shape, attributes={}, children=children))
    return shapes


def _is_placeholder(solid: Element) -> bool:
    """Whether a box, cylinder or sphere has no size at all, which is how some files mark a frame."""
    lengths = " ".join(map(solid.get, ("size", "radius", "length"))).split()
    zero = [bool(re.fullmatch(r"0*\.?0*", length)) for length in lengths]
    if any(zero) and not all(zero):
        raise solid.fault("one of its sizes is 0; give it a thickness, such as 0.001.")
    return any(zero)


def _locate(bundle: Bundle, mesh: Element, path: str, paths: dict[str, str]) -> str:
    files, written, above = bundle.files, mesh.get("filename"), folders_above(path)
    name = written.strip().replace("\\", "/").removeprefix("file://")
    meshdir = posixpath.join(above[0], paths.get("meshdir", ""))
    folders = [meshdir, *above[:2]]
    package = re.fullmatch(r"(?:package|model):/+([^/]+)/+(.*)", name)
    if package:
        name = package[2]
        folders = [posixpath.join(folder, package[1]) for folder in above + files.package_roots()]
        # Downloads and clones seldom keep the package's name as their folder's.
        folders += [folder for folder in above[:4] if _may_be_package(files, folder, package[1])]
    found = files.first(folders, name) or files.first(folders, unquote(name))
    if paths.keys() & {"meshdir", "strippath"}:  # Written for MuJoCo, which long dropped a URDF mesh's folders.
        found = found or files.first([meshdir], posixpath.basename(name))
    if package and not found:
        raise mesh.fault(
            f"there is no file {written[:300]!r}; put the package's folder {package[1][:80]!r}, with that file, "
            "beside the URDF or in a folder above it."
        )
    return found or bundle.locate(mesh, written, folders, name)


def _may_be_package(files: Files, folder: str, package: str) -> bool:
    manifest = files.first([folder], "package.xml")
    if not manifest:
        return True
    root = parse(files.read(manifest, limits.MAX_XML_BYTES), files.label(manifest))
    return any(name.text == package for name in root.all("name"))

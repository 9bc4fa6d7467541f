"""`simrobot go2 policy`: `init`, `check` and `pack`."""

from __future__ import annotations

import io
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simrobot.commands import FILE
from simrobot.files import STDOUT, write_output
from simrobot_go2.cli import options
from simrobot_go2.descriptions import is_description
from simrobot_go2.descriptions.presets import PRESETS

if TYPE_CHECKING:
    from simrobot_go2.descriptions.networks import Described

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
_OTHERS_SHOWN = 3


@click.group()
def policy() -> None:
    """Describe and check a network that was trained elsewhere, so that --policy can run it."""


@policy.command()
@click.argument("network", type=_EXISTING)
@click.option("--like", required=True, type=click.Choice(list(PRESETS)), help="The code that trained it.")
@click.option("--output", type=FILE, help="A new YAML file; - prints it.  [default: NETWORK, with .yaml]")
def init(network: Path, like: str, output: Path | None) -> None:
    """Write the description of an ONNX or TorchScript NETWORK."""
    output = output or network.with_suffix(".yaml")
    if output != STDOUT and not is_description(output):
        raise click.UsageError("--output needs a name that ends in .yaml.")
    from simrobot_go2.descriptions.format import Description

    folder = output.parent.resolve()
    whole = network.parent.resolve() / network.name
    place = whole.relative_to(folder) if whole.is_relative_to(folder) else whole
    keys = {"formatVersion": 1, "network": place.as_posix(), "like": like}
    settings = Description.model_validate(keys).model_dump(exclude={"format_version", "network", "like"})
    comments = "".join(f"# {line}\n" for line in _to_yaml(settings).splitlines())
    heading = "\n# These are the preset's settings. To change one, take away its `#` and edit it.\n"
    write_output(output, (_to_yaml(keys) + heading + comments).encode())
    if output != STDOUT:
        print(f"Wrote {output}. Try it with: simrobot go2 policy check {output}")


@policy.command()
@click.argument("description", type=_EXISTING)
@options.worker_options
def check(description: Path, workers: int | None, scheduler: str | None) -> int:
    """Stand and walk a described policy. If it fails, try the usual mistakes and name the one that makes it walk.

    The exit status is 0 only if it walks as it is described.
    """
    from simrobot_go2.descriptions.check import try_out, try_remedy, usual_remedies
    from simrobot_go2.workers import Workers

    described = _read(description)
    stages = try_out(described)
    for stage in stages:
        print(f"{'ok' if stage.passed else 'FAILED':<8}{stage.name}: {stage.text}", flush=True)
    if stages[-1].passed:
        print(f"{description} stands and walks.")
        return 0

    remedies = usual_remedies(described.description)
    with Workers(workers, scheduler) as pool:
        errors = pool.map(partial(try_remedy, described), remedies, "usual mistakes", "try")
    ranked = sorted(zip(errors, remedies, strict=True), key=lambda pair: pair[0])
    working = [(error, remedy) for error, remedy in ranked if error < math.inf]
    if not working:
        print(f"\nNone of {len(remedies)} usual mistakes explains it. Compare each key with the training's settings.")
        return 1
    (error, best), *others = working
    print(f"\nThe mistake: {best.mistake}. It walks, {error:.0%} off its commands, with this in {description}:\n")
    print(_to_yaml(best.keys))
    for error, remedy in others[:_OTHERS_SHOWN]:
        print(f"It also walks, but {error:.0%} off, with {' '.join(_to_yaml(remedy.keys).split())}")
    return 1


@policy.command()
@click.argument("description", type=_EXISTING)
@click.option("--output", type=FILE, required=True, help="A new ONNX file.")
def pack(description: Path, output: Path) -> None:
    """Make one policy file of a DESCRIPTION and its ONNX network, which the page's Open… takes."""
    options.check_outputs(output)
    write_output(output, _read(description).open().to_onnx())


def _read(path: Path) -> Described:
    """A description whose network fits it."""
    if not is_description(path):
        raise click.UsageError(f"{path} is not a YAML description; `simrobot go2 policy init {path}` writes one.")
    from simrobot.policy import refusing
    from simrobot_go2.controllers.rl import DESCRIPTION_REMEDY
    from simrobot_go2.descriptions.format import profile
    from simrobot_go2.descriptions.networks import Described
    from simrobot_go2.plant import TIMESTEP

    with refusing(path, profile(), DESCRIPTION_REMEDY):
        described = Described.read(path)
        described.open().header.check_period(TIMESTEP)
    return described


def _to_yaml(keys: dict[str, Any]) -> str:
    """One line for each key."""
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap

    yaml = YAML()
    yaml.default_flow_style = True
    yaml.width = 1000
    document = CommentedMap(keys)
    document.fa.set_block_style()
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue()

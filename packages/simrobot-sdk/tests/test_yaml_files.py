"""YAML files as people save and type them."""

from pathlib import Path

import pytest

from simrobot import IncompatibleModelError
from simrobot.protocol.wire import Message, Version1
from simrobot.yaml_files import MAX_BYTES, read_yaml


class Part(Message):
    mass: float
    size: float | tuple[float, float] = 1
    mesh: Path | None = None


class Kit(Message):
    format_version: Version1
    name: str = ""
    parts: dict[str, Part] = {}


CLEAN = "formatVersion: 1\nname: no\nparts:\n  mug:\n    mass: 6e-2\n    size: [010, 2]\n    mesh: café.stl\n"
KIT = Kit(format_version=1, name="no", parts={"mug": Part(mass=0.06, size=(10, 2), mesh=Path("café.stl"))})
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


def read(folder, content):
    (folder / "my kit.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_yaml(folder / "my kit.yaml", Kit)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n# A kit\n" + CLEAN.rstrip(),
        CLEAN.replace("mass: 6e-2", "<<: &light {mass: 0.06}"),
    ],
)
def test_a_file_reads_as_yaml_1_2_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == KIT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("    mass", "\tmass"), "line 5: YAML takes no tab here; use spaces"),
        (CLEAN.replace("name: ", "name:\xa0"), "line 3: this line or the one before has a no-break space"),
        (CLEAN.replace("    mesh", "\xa0\xa0\xa0\xa0mesh"), "line 7: .*mesh: it has a no-break space"),
        (CLEAN + "name: yes\n", "line 8: this key appears twice"),
        (CLEAN.replace("2]", "2"), "line 7: while parsing a flow sequence"),
        (CLEAN.replace("size", "sise"), "line 6: parts.mug.sise: no such key belongs here; write size"),
        (CLEAN.replace("formatVersion", "format_version"), "line 1: add formatVersion"),
        (CLEAN.replace("    mass: 6e-2\n", ""), "line 4: parts.mug: add mass"),
        (CLEAN.replace("6e-2", "0,06"), "line 5: parts.mug.mass: it should be a valid number"),
        (CLEAN.replace("6e-2", ".nan"), "line 5: parts.mug.mass: it should be a finite number"),
        (CLEAN.replace("010", "wide"), r"yaml, line 6: parts.mug.size.0: it should be a valid number\.$"),
        (CLEAN.replace("[010, 2]", "wide"), "size: it should be a valid number, or be a list"),
        (CLEAN.replace("no", "!!python/name:os.getcwd"), "line 2: could not determine a constructor"),
        (CLEAN.replace("no", "2027-13-45"), "month must be"),
        (CLEAN + "---\n" + CLEAN, "line 8: expected a single document"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        ("- a list\n", "line 1: it should be a mapping"),
        ("# nothing\n", "it is empty"),
        pytest.param("#" * (MAX_BYTES + 1), "over 256 KiB", id="large"),
        pytest.param("[" * 40 + "]" * 40, "nested over 32 deep", id="deep"),
        pytest.param("- " * 100_000, "nested over 32 deep", id="very deep"),
        ("&a [*a]", "an alias holds itself"),
        pytest.param(BOMB, "use fewer aliases", id="aliases of lists"),
        pytest.param(f"[&a {'x' * 50_000}{', *a' * 100}]", "use fewer aliases", id="aliases of text"),
    ],
)
def test_a_fault_gives_the_file_the_line_and_the_way_out(tmp_path, content, message):
    with pytest.raises(IncompatibleModelError, match=message) as refusal:
        read(tmp_path, content)
    assert "my kit.yaml" in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(IncompatibleModelError, match=r"Cannot read .*none\.yaml: No such file"):
        read_yaml(tmp_path / "none.yaml", Kit)

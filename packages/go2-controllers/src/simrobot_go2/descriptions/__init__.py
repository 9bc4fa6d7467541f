"""Other people's policies: a network, beside a short YAML file that describes what it reads and writes."""

from pathlib import Path


def is_description(path: Path) -> bool:
    """Whether a policy's path is that of a description, by its suffix."""
    return path.suffix.lower() in (".yaml", ".yml")

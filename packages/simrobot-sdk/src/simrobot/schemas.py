"""`python -m simrobot.schemas DIR` writes the JSON Schemas of the protocol and of the file formats."""

import json
import sys
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from simrobot import profile, protocol
from simrobot.mujoco.tasks.file import TaskFile
from simrobot.protocol import calls, messages, tab, view


def _models(*modules: ModuleType) -> list[type[BaseModel]]:
    return [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, BaseModel) and value.__module__ == module.__name__
    ]


def documents() -> dict[str, str]:
    """Each schema's text, by file name."""
    models = _models(protocol, calls, messages, tab, view, profile)
    _, wire = models_json_schema([(model, "validation") for model in models], title="simrobot protocol version 1")
    schemas = {
        "protocol.schema.json": wire,
        "profile.schema.json": profile.Profile.model_json_schema(),
        "task.schema.json": TaskFile.model_json_schema(),
        "variant.schema.json": profile.Variant.model_json_schema(),
    }
    return {
        name: json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=2) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for file, text in documents().items():
        Path(sys.argv[1], file).write_text(text, encoding="utf-8")

"""Tasks and scenes that are described by data: a YAML file, or the same model built in Python."""

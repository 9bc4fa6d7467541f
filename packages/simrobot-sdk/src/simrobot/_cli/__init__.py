"""The `simrobot` command and the SDK's own subcommands."""

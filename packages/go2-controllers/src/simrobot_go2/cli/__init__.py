"""`simrobot go2` and its subcommands."""

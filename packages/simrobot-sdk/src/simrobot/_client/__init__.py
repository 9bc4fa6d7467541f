"""The client of a bridge: its HTTP, its lease, and a private bridge in a child process."""

"""The HTTP server: its guard, and the routes that turn requests into calls."""

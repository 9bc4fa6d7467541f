"""The Go2's controllers."""

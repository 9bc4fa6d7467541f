"""Training the Go2's policy: the extra `[train]`. Importing this package alone loads nothing."""

"""The generic profile: the channels, cameras and keys that any model gets."""

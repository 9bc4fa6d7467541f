"""The runtime that steps the physics in this process, and the rules of who is in control."""

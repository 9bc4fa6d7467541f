"""The LeKiwi mobile manipulator for simrobot."""

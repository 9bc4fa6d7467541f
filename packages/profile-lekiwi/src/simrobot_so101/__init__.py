"""The SO-101 arm for simrobot, alone and as a pair."""

"""`simrobot go2 host`: a simulated Go2 that programs for the real one can drive through SDK2."""

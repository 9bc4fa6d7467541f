"""Draws what a `Randomization` asks for: the model's fields, its surfaces, the start pose and the pictures' flaws."""

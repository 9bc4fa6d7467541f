"""Readers of the file formats that models come in."""

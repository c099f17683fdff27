"""Vectors, rotations and transforms as numpy arrays."""

"""Samples the artist's animation, writes keys, and plays results through a proxy armature."""

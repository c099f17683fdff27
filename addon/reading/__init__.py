"""Reads a scene into the plain records of `core/shot`."""

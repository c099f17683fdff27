"""Builds a scene from a scenario and writes the outputs. Importing this package loads no bpy."""

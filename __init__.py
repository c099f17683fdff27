"""Deadweight: hitboxes, health and ragdoll deaths for Blender characters."""

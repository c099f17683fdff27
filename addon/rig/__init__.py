"""Surveys an armature, tags its hitboxes, and generates its ragdoll."""

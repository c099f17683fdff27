"""Writes a ragdoll for a game: as JSON, and from that as a Godot scene."""

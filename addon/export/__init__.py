"""Writes falls as glTF or FBX clips."""

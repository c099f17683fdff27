"""Solves a shot from the records that were read from its scene."""

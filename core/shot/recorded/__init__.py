"""Plays the falls that another release saved as recorded motion, until the artist edits them."""

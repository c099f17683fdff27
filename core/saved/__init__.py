"""Keeps solved motion, in memory and in the saved file, so that an approved fall never changes by itself."""

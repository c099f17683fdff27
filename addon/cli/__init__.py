"""The command line. Only the commands that need Blender import it."""

from .main import console, main

__all__ = ["console", "main"]

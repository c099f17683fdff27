"""Plain Python and numpy: everything that needs no Blender."""

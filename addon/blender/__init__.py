"""Small helpers around Blender's own data, which know nothing of falls or rules."""

"""Background Blender processes that work for this one."""

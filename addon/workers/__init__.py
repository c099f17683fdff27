"""Background Blender processes that solve physics for this one."""

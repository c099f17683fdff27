"""The parts of a batch that need no Blender: choosing each clip's hit, and rating its fall."""

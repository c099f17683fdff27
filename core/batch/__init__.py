"""The parts of a batch or a clip set that need no Blender: choosing hits, and rating clips."""

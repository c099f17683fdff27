"""What a batch decides without Blender: each clip's hit, and whether its fall is good."""

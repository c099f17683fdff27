"""What panels and overlays read from a scene."""

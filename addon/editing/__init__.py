"""What operators and scripts change in a scene."""

"""Moves the bones that have no body of their own, once a fall has been solved."""

"""Holds the work behind the operators and the data behind the panels, if no other package does."""

"""Poses that are computed without physics, and the timeline that joins them to falls."""

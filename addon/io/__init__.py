"""Reads model files and writes output files. Importing this package does not load bpy."""

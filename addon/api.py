"""The Python API, reached as `deadweight.api`."""

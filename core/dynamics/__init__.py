"""Rigid bodies and joints as plain records, and which of them must be simulated together."""

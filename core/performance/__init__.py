"""Performances: what a body acts, from whatever source, and how that is fitted to a body and a set."""

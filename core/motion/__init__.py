"""How bodies and bones move: transforms, impulses, muscles, rest and poses."""

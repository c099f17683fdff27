"""The player, which turns a performance or a preset into what a ragdoll's muscles do on each tick."""

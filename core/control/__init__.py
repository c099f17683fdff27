"""Controllers, which decide what a ragdoll's muscles do, and the servo that carries that out."""

"""Makes many variations of one fall, in worker processes. Only `prepare` and `worker` need Blender."""

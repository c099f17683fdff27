"""What 50 of the artist's clips add to the time of an edit: `python tests/benchmarks/own_clips.py`.

The edit changes the force of a killing hit. Both sides play the same death, so only the library differs.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

import bpy

from deadweight import api
from deadweight.addon import data
from deadweight.addon.data.convert import write_fields
from deadweight.addon.playback import refresh
from deadweight.core.performance import choice, key_poses
from deadweight.tests.written_clips import write_bvh

COUNT, EDITS = 50, 15


def main():
    deaths = [name for name in key_poses.names() if key_poses.built_in(name).traits.purpose == "death"]
    hit = {"frame": 10, "type": "kill", "target": "Guard", "hitbox": "chest", "direction": [0, 1, 0]}
    with tempfile.TemporaryDirectory() as folder:
        for number in range(COUNT):
            write_bvh(Path(folder, f"clip {number}.bvh"), deaths[number % len(deaths)], fps=30 + number)
        guard = {"name": "Guard", "action": "Idle", "finishing": {}, "performance": {"library": [folder]}}
        armature = api.build({"character": [guard], "event": [hit]})["Guard"]
    scene, clips = bpy.context.scene, data.read_owner(armature).performance.clips
    choice.OWN = -100  # Each clip is weighed, and none is chosen.
    seconds = {0: [], COUNT: []}
    for edit in range(EDITS):
        for count in seconds:
            write_fields(data.owner_data(armature).performance, {"clips": clips[:count]})
            scene.deadweight.events[0].details.impulse = 40 + edit + 1e-3 * count
            start = time.process_time()
            refresh(scene)
            seconds[count].append(time.process_time() - start)
    ratio = statistics.median(more / less for less, more in zip(*seconds.values(), strict=True))
    print(f"An edit: {statistics.median(seconds[0]):.3f} s. With {len(clips)} clips: {ratio:.2f} times that.")


if __name__ == "__main__":
    main()
    print(end="", flush=True)
    os._exit(0)

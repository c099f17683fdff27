"""What 50 of the artist's clips add to the time of an edit: `python tests/benchmarks/own_clips.py`.

The edit changes the force of a killing hit. It is timed against a library of only the clip that is chosen.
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
from deadweight.addon.playback.plan import planned
from deadweight.addon.playback.session import working
from deadweight.core.performance.key_poses import built_ins
from deadweight.tests.shots import crouch
from deadweight.tests.written_clips import write_bvh

COUNT, EDITS = 50, 15


def chosen(scene):
    with working(scene), planned(scene) as solved:
        return solved.dispatcher.timeline("Guard").fallen(scene.frame_end).release.acting.name


def measure(folder, stance):
    hit = {
        "frame": 10,
        "type": "kill",
        "target": "Guard",
        "hitbox": "chest",
        "direction": [0, 1, 0],
        "impulse": 40,
    }
    guard = {"name": "Guard", "action": "Walk" if stance == "walking" else "Idle", "finishing": {}}
    guard["performance"] = {"library": [folder], "built_in": False}
    armature, scene = api.build({"character": [guard], "event": [hit]})["Guard"], bpy.context.scene
    if stance == "crouching":
        crouch(armature)
    clips, name = data.read_owner(armature).performance.clips, chosen(scene)
    libraries, seconds = ([each for each in clips if each.name == name], clips), ([], [])
    for _ in range(EDITS):
        for library, times in zip(libraries, seconds, strict=True):
            write_fields(data.owner_data(armature).performance, {"clips": library})
            refresh(scene)
            scene.deadweight.events[0].details.impulse += 0.01
            start = time.process_time()
            refresh(scene)
            times.append(time.process_time() - start)
    ratio = statistics.median(more / less for less, more in zip(*seconds, strict=True))
    print(f"{stance}: {ratio:.2f} times {statistics.median(seconds[0]):.3f} s, with {len(clips)} clips.")


def main():
    # With no clip that begins in a crouch, one who crouches has to search them all for its pose.
    deaths = [each.name for each in built_ins("death") if each.traits.stance in ("standing", "walking")]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(COUNT):
            write_bvh(Path(folder, f"clip {number}.bvh"), deaths[number % len(deaths)], fps=20 + number // 2)
        for stance in ("standing", "crouching", "walking"):
            measure(folder, stance)


if __name__ == "__main__":
    main()
    print(end="", flush=True)
    os._exit(0)

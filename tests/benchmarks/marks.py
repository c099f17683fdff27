"""How many seeded marks and beats are met: `python tests/benchmarks/marks.py [--count 50] [--behaviors]`.

Prints the figures of docs/directing.md, which states the method.
"""

import argparse
import math
import os
import random
import statistics
import time

import bpy
import numpy as np

from deadweight import api
from deadweight.addon import data
from deadweight.addon.animation.sampling import world_bones
from deadweight.addon.blender.progress import quiet
from deadweight.addon.playback.fall_cache import file_falls
from deadweight.core.model import Face, Kill, Land
from deadweight.core.performance.key_poses import built_ins

RADIUS, REACHED, ON_TIME, RIGHT_SIDE, FRAMES = 2.5, 0.25, 2, 0.4, 170
DEATHS = [
    each.name
    for each in built_ins()
    if each.traits.purpose == "death" and each.traits.stance == "standing" and not each.traits.leans_on
]


def level(angle, distance=1.0):
    return distance * math.cos(angle), distance * math.sin(angle), 0.0


def draw(number, has_performance):
    """A hit from any side and a mark anywhere in the circle, with a performance and a beat or with a face."""
    chance = random.Random(number)
    kill = Kill(
        frame=10,
        target="Guard",
        hitbox=chance.choice(["chest", "spine", "head", "upper_arm.L", "upper_arm.R"]),
        direction=level(chance.uniform(0, math.tau)),
        impulse=chance.uniform(30, 90),
    )
    place = level(chance.uniform(0, math.tau), RADIUS * math.sqrt(chance.random()))
    if has_performance:
        land = Land(frame=10, target="Guard", position=place, ground_frame=chance.randint(90, 125))
        return {"performance": {"name": chance.choice(DEATHS)}}, kill, land
    land = Land(frame=10, target="Guard", position=place, face=chance.choice([Face.UP, Face.DOWN]))
    return {"behavior": {"stagger": True, "clutch": True, "brace": True}}, kill, land


def solve(acting, events):
    """Each joint's track, and the processor time of working the shot out."""
    guard = {"name": "Guard", "action": "Idle", **acting}
    with quiet():
        rig = api.build({"frames": [1, FRAMES], "scene": {"ground": 0}, "character": [guard]})["Guard"]
    scene = bpy.context.scene
    scene.frame_set(1)
    file_falls.forget()
    start = time.process_time()
    for event in events:
        data.add_event(scene, event)
    scene.frame_set(FRAMES)
    seconds = time.process_time() - start
    track = np.array([scene.frame_set(frame) or world_bones(rig)[:, :3, 3] for frame in range(1, FRAMES + 1)])
    return dict(zip((bone.name for bone in rig.pose.bones), track.swapaxes(0, 1), strict=True)), seconds


def judge(joints, land):
    """The miss in metres, the frames by which it is late, and 1 for flat on the right side."""
    left, right = joints["thigh.L"][-1], joints["thigh.R"][-1]
    front = np.cross(left - right, joints["chest"][-1] - (left + right) / 2)
    side = (
        {Face.UP: 1, Face.DOWN: -1}[land.face] * front[2] / np.linalg.norm(front)
        if land.face is not Face.ANY
        else 1
    )
    landing = 1 + ((joints["upper_arm.L"] + joints["upper_arm.R"])[:, 2] / 2 < 0.3).argmax()
    return (
        math.dist((left + right)[:2] / 2, land.position[:2]),
        landing - (land.ground_frame or landing),
        side,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--behaviors", action="store_true", help="behaviors and a face, with no performance")
    options = parser.parse_args()
    plain = statistics.median(solve({}, [draw(number, False)[1]])[1] for number in range(5))
    reached, misses, costs = 0, [], []
    for number in range(options.count):
        acting, kill, land = draw(number, not options.behaviors)
        joints, seconds = solve(acting, [kill, land])
        miss, late, side = judge(joints, land)
        is_met = miss <= REACHED and abs(late) <= ON_TIME and side >= RIGHT_SIDE
        reached += is_met
        misses.append(miss)
        costs.append(seconds / plain)
        verdict = "met" if is_met else "MISSED"
        print(f"{number:2} {verdict:6} {miss:.2f} m, {late:+} frames, side {side:5.2f}, {acting}", flush=True)
    print(f"Met {reached} of {options.count}. The median miss is {statistics.median(misses):.2f} m.")
    print(f"Cost in plain falls: median {statistics.median(costs):.1f}, most {max(costs):.1f}.", flush=True)


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang at exit

"""How many seeded marks are reached: `python tests/benchmarks/marks.py [--count 50] [--behaviors]`.

Prints the figures of docs/marks.md, which states the method.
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
from deadweight.addon.io.quiet import quiet
from deadweight.addon.playback.fall_cache import file_falls
from deadweight.core.model import Face, Kill, Land

RADIUS, REACHED, RIGHT_SIDE, FRAMES = 2.5, 0.25, 0.4, 150


def level(angle, distance=1.0):
    return distance * math.cos(angle), distance * math.sin(angle), 0.0


def draw(number):
    """A hit from any side, and a mark anywhere in the circle with either face."""
    chance = random.Random(number)
    kill = Kill(
        frame=10,
        target="Guard",
        hitbox=chance.choice(["chest", "spine", "upper_arm.L", "upper_arm.R"]),
        direction=level(chance.uniform(0, math.tau)),
        impulse=chance.uniform(30, 90),
    )
    place = level(chance.uniform(0, math.tau), RADIUS * math.sqrt(chance.random()))
    return kill, Land(frame=10, target="Guard", position=place, face=chance.choice([Face.UP, Face.DOWN]))


def solve(events, behavior):
    """The joints on the last frame, and the processor time of working the shot out."""
    guard = {"name": "Guard", "action": "Idle", "behavior": behavior}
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
    names = [bone.name for bone in rig.pose.bones]
    return dict(zip(names, world_bones(rig)[:, :3, 3], strict=True)), seconds


def judge(joints, land):
    left, right = joints["thigh.L"], joints["thigh.R"]
    front = np.cross(left - right, joints["chest"] - (left + right) / 2)
    side = front[2] / np.linalg.norm(front) * (1 if land.face is Face.UP else -1)
    return math.dist(joints["pelvis"][:2], land.position[:2]), side


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--behaviors", action="store_true", help="turn on clutch and brace too")
    options = parser.parse_args()
    behavior = dict.fromkeys(("stagger", "clutch", "brace") if options.behaviors else ("stagger",), True)
    plain = statistics.median(solve(draw(number)[:1], {})[1] for number in range(5))
    reached, misses, costs = 0, [], []
    for number in range(options.count):
        kill, land = draw(number)
        joints, seconds = solve([kill, land], behavior)
        miss, side = judge(joints, land)
        is_reached = miss <= REACHED and side >= RIGHT_SIDE
        reached += is_reached
        misses.append(miss)
        costs.append(seconds / plain)
        verdict = "reached" if is_reached else "MISSED"
        print(
            f"{number:2} {verdict:7} {miss:.2f} m, side {side:5.2f}, {costs[-1]:.1f} plain falls", flush=True
        )
    print(f"Reached {reached} of {options.count}. The median miss is {statistics.median(misses):.2f} m.")
    print(f"Cost in plain falls: median {statistics.median(costs):.1f}, most {max(costs):.1f}.", flush=True)


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang at exit

"""A death of the mannequin, and ways to measure how it is acted."""

from dataclasses import dataclass

import bpy
import numpy as np

from deadweight import api
from deadweight.core.math.vectors import length
from tests.shots import bones, part

HIT = 4
ACTED = {"stagger": True, "clutch": True, "brace": True}
FROM_BEHIND = {"direction": [0, -1, 0]}


@dataclass
class Death:
    """Tracks from the hit on."""

    fps: int
    rig: bpy.types.Object
    track: np.ndarray

    def __post_init__(self):
        """The rig goes when the next shot is built."""
        self._rows = {bone.name: row for row, bone in enumerate(self.rig.pose.bones)}

    def __getitem__(self, name):
        return self.track[:, self._rows[name] if name in self._rows else part(self.rig, name), :3, 3]

    def seconds_until(self, name, height):
        assert self[name][-1, 2] < height
        return (self[name][:, 2] < height).argmax() / self.fps

    def footfalls(self):
        """The side and place of each step, in order, for as long as the hips are above the feet."""
        feet = np.array([self[f"foot.{side}"] for side in "LR"])
        above = self["pelvis"] - feet.mean(0)
        end = ((above[:, 2] > 0.5) & (length(above[:, :2]) < 0.4)).argmin()
        found = []
        for side, foot in zip("LR", feet[:, : end + 1], strict=True):
            is_moving = length(np.diff(foot[:, :2], axis=0)) * self.fps > 0.5
            last = 0
            for row in np.flatnonzero(is_moving[:-1] & ~is_moving[1:]) + 1:
                is_lifted = foot[last:row, 2].max() > min(foot[last, 2], foot[row, 2]) + 0.03
                if length((foot[row] - foot[last])[:2]) > 0.15 and is_lifted:
                    found.append((row, side, foot[last := row]))
        return [(side, place) for _, side, place in sorted(found, key=lambda each: each[0])]

    def faces_up(self):
        across, along = self["thigh.L"][-1] - self["thigh.R"][-1], self["chest"][-1] - self["pelvis"][-1]
        return np.cross(across, along)[2] > 0


def play(rig, fps=24):
    scene = bpy.context.scene
    return Death(fps, rig, bones(scene, rig, range(1 + (HIT - 1) * fps // 24, scene.frame_end + 1)))


def die(behavior=None, hit=None, *, seconds=4, fps=24, character=None, events=(), **tables):
    guard = {"name": "Guard", "action": "Idle", "behavior": behavior or {}, "ragdoll": {"mass": 75}}
    kill = {"type": "kill", "target": "Guard", "hitbox": "chest", "direction": [0, 1, 0], "impulse": 60}
    scenario = {
        "fps": fps,
        "frames": [1, round(seconds * fps)],
        "scene": {"ground": 0},
        "character": [guard | (character or {})],
        "event": [kill | {"frame": 1 + (HIT - 1) * fps // 24} | (hit or {}), *events],
    }
    return play(api.build(scenario | tables)["Guard"], fps)


def block(name, size, location):
    return {"name": name, "size": size, "location": location, "mass": 0}

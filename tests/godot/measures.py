"""Figures of a ragdoll's fall in Godot, worked out from its JSON file and what drop.gd reports."""

import numpy as np

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])  # from the axes of Blender


def matrix(frame, scale=1.0):
    x, y, z, w = frame["rotation"]
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    result = np.eye(4)
    result[:3, :3] += 2 * w * cross + 2 * cross @ cross
    result[:3, 3] = np.multiply(frame["position"], scale)
    return result


def _square(rows):
    rows = np.array(rows)
    return np.concatenate([rows, np.broadcast_to([0, 0, 0, 1], (*rows.shape[:-2], 1, 4))], axis=-2)


class Drop:
    def __init__(self, ragdoll, result, scale=1.0):
        self.ragdoll, self.about, self.step = ragdoll, result["bodies"], result["seconds_per_frame"]
        frames = result["frames"]
        self.poses = _square([frame["bodies"] for frame in frames])  # (frames, bodies, 4, 4)
        self.bones = {name: _square([each["bones"][name] for each in frames]) for name in frames[0]["bones"]}
        sides = [
            [self.poses[:, joint[side]] @ matrix(joint[f"in_{side}"], scale) for joint in ragdoll["joints"]]
            for side in ("parent", "child")
        ]
        self.across = np.linalg.inv(sides[0]) @ sides[1]  # (joints, frames, 4, 4)

    def heights(self):
        """Of the centre of mass, on each frame."""
        return np.average(self.poses[..., 1, 3], axis=1, weights=[body["mass"] for body in self.about])

    def gaps(self):
        """How far each joint has come apart since the start, on each frame."""
        return np.linalg.norm((self.across - self.across[:, :1])[..., :3, 3], axis=-1)

    def angles(self):
        """(joints, frames, 3) in degrees."""
        turn = self.across
        x, z = np.arctan2(turn[..., 2, 1], turn[..., 2, 2]), np.arctan2(turn[..., 1, 0], turn[..., 0, 0])
        return np.degrees(np.stack([x, -np.arcsin(turn[..., 2, 0].clip(-1, 1)), z], axis=-1))

    def beyond_limits(self):
        """(joints, frames): by how many degrees, not counting what was beyond them at the start."""
        joints, angles = self.ragdoll["joints"], self.angles()
        limits = np.degrees([[joint["limits"][axis] or [-4, 4] for axis in "xyz"] for joint in joints])
        lower = np.minimum(limits[:, None, :, 0], angles[:, :1])
        upper = np.maximum(limits[:, None, :, 1], angles[:, :1])
        return np.maximum(lower - angles, angles - upper).max(-1).clip(0)

    def seconds_to_rest(self, speed=0.02):
        """When the last bone gets slower than this, in m/s, for good."""
        heads = np.array([track[:, :3, 3] for track in self.bones.values()])
        speeds = np.linalg.norm(np.diff(heads, axis=1), axis=-1).max(0) / self.step
        return (np.flatnonzero(speeds > speed)[-1] + 1) * self.step

"""Writes the built-in performances as clips of another skeleton, with the habits of users' files."""

import math

import numpy as np

from deadweight.core.body.figure import STANDARD
from deadweight.core.math.transforms import from_rotation_vectors, rotation, to_angles, transposed
from deadweight.core.performance.key_poses import built_in

X, Y, Z = np.eye(3)
Y_UP = rotation(X, -math.pi / 2)


def _bones():
    """A name, its parent, its offset in a T pose, the body that it follows, and that body's turn in a T pose.

    The arms and the legs are longer than the standard figure's.
    """
    still = np.eye(3)
    yield "Hips", "", (0, 0, 0), 0, still
    yield "Spine", "Hips", (0, 0, 0.1), 1, still
    yield "Spine1", "Spine", (0, 0, 0.1), 1, still
    yield "Spine2", "Spine1", (0, 0, 0.11), 2, still
    yield "Neck", "Spine2", (0, 0, 0.24), 2, still
    yield "Head", "Neck", (0, 0, 0.1), 3, still
    for number, (side, sign) in enumerate((("Left", 1), ("Right", -1))):
        arm, leg, raised = (
            STANDARD.limbs[number],
            STANDARD.limbs[number + 2],
            rotation(Y, -sign * math.pi / 2),
        )
        yield f"{side}Shoulder", "Spine2", (sign * 0.05, 0, 0.19), 2, still
        yield f"{side}Arm", f"{side}Shoulder", (sign * 0.14, 0, 0), arm.upper, raised
        yield f"{side}ForeArm", f"{side}Arm", (sign * 0.3, 0, 0), arm.lower, raised
        yield f"{side}Hand", f"{side}ForeArm", (sign * 0.28, 0, 0), arm.end, raised
        for finger, (along, across) in {
            "Thumb": (0.03, -0.04),
            "Index": (0.1, -0.02),
            "Ring": (0.1, 0.02),
        }.items():
            for joint in (1, 2, 3):
                parent = f"{side}Hand{finger}{joint - 1}" if joint > 1 else f"{side}Hand"
                offset = (sign * along, across, 0) if joint == 1 else (sign * 0.03, 0, 0)
                yield f"{side}Hand{finger}{joint}", parent, offset, arm.end, raised
        yield f"{side}UpLeg", "Hips", (sign * 0.1, 0, 0), leg.upper, still
        yield f"{side}Leg", f"{side}UpLeg", (0, 0, -0.44), leg.lower, still
        yield f"{side}Foot", f"{side}Leg", (0, 0, -0.44), leg.end, still
        yield f"{side}ToeBase", f"{side}Foot", (0, -0.14, -0.08), leg.end, still


def write_bvh(path, source, *, fps=30, unit=100, up=Y_UP, rest_frames=0, still_frames=0, fist=0.0, shrug=0.0):
    """`source` is a performance or a built-in's name.

    `fist` is the bend of each left finger joint, and `shrug` how far that collarbone rises in half a second.
    """
    source = built_in(source) if isinstance(source, str) else source
    times = np.arange(round(source.duration * fps) + 1) / fps
    clip = source.sampled(np.append(np.zeros(still_frames), times), fps)
    bones, lines, world = list(_bones()), ["HIERARCHY"], {"": np.eye(3)}
    columns = [clip.hips * 0.88 / STANDARD.leg @ up.T * unit]

    def write(name, parent, offset, body, raised):
        world[name] = clip.turns[:, body] @ raised.T
        if name.startswith("LeftHand") and name[-1].isdigit():
            world[name] = world[parent] @ rotation(Y, fist)
        if name == "LeftShoulder":
            world[name] = world[parent] @ from_rotation_vectors(
                -Y * shrug * np.minimum(2 * clip.times, 1)[:, None]
            )
        columns.append(np.degrees(to_angles(up @ transposed(world[parent]) @ world[name] @ up.T))[:, ::-1])
        channels = "3" if parent else "6 Xposition Yposition Zposition"
        place = " ".join(map(str, up @ offset * unit))
        lines.extend([f"{'JOINT' if parent else 'ROOT'} mixamorig7:{name}", "{", f"OFFSET {place}"])
        lines.append(f"CHANNELS {channels} Zrotation Yrotation Xrotation")
        children = [each for each in bones if each[1] == name]
        for child in children:
            write(*child)
        lines.extend(["}"] if children else ["End Site", "{", f"OFFSET {place}", "}", "}"])

    write(*bones[0])
    rows = np.hstack(columns)
    rows = np.vstack([np.zeros((rest_frames, rows.shape[1])), rows])
    lines += ["MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / fps}"]
    path.write_text("\n".join([*lines, *(" ".join(f"{value:.4f}" for value in row) for row in rows), ""]))
    return path

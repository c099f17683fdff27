"""Makes performances from the key poses in the library's data files. docs/development.md has their form."""

import math
import tomllib
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..body.figure import ARMS, LEGS, STANDARD
from ..dynamics.layout import FORWARD, LEFT
from ..math.curves import sprung, through
from ..math.transforms import basis, between, from_rotation_vectors, smoothstep, transposed, turned
from ..math.transforms import turned_about_z as about_z
from ..math.vectors import LEVEL, UP, Array, Mask, cross, length, unit
from ..model.performance import AUTO
from .record import MUSCLES, RATE, SPOTS, Performance, Phase, Posture, Timing, Traits

LIBRARY = Path(__file__).with_name("library")
AXES = np.array([1.0, -1.0, 1.0])  # The files give left, forwards and up.
STANDING: dict[str, Any] = {
    "hips": [0, 0, 0.915],
    "turn": 0,
    "pelvis": [0, 0, 0],
    "chest": [0, 0, 0],
    "head": [0, 0, 0],
    **{f"arm_{side}": [0, 8, 15, 10] for side in "lr"},
    **{f"hand_{side}": "free" for side in "lr"},
    **{f"ankle_{side}": 30 for side in "lr"},
    "foot_l": [0.14, 0.12, 0, 8],
    "foot_r": [-0.14, 0.12, 0, -8],
    "rests": 0,
    "strength": 1,
}
OTHER_KEYS = {"name", "seconds", "timing", "impact", "physics", "drop", "leg_l", "leg_r"}
LASTING = ("foot_l", "foot_r", "hand_l", "hand_r", "rests")  # They change only in a phase that sets them.
LEG_RADIUS = 0.06  # m: the height of a knee or an ankle that lies on the ground
# The frequency in rad/s and the damping of the spring by which each part trails its keys.
TRAILING = {"chest": (26, 0.6), "head": (17, 0.5), "arm": (21, 0.55), "elbow": (15, 0.5)}


@cache
def names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in LIBRARY.glob("*.toml")))


def _text(name: str) -> str:
    return (LIBRARY / f"{name}.toml").read_text(encoding="utf-8")


@cache
def traits_of(name: str) -> Traits:
    """From the lines above the file's first table. That takes a hundredth of the time of `built_in`."""
    return _traits(tomllib.loads(_text(name).partition("\n[")[0]))


def _traits(table: dict[str, Any]) -> Traits:
    notes: dict[str, Any] = {
        key: tuple(v) if isinstance(v, list) else v
        for key, v in table.items()
        if key not in ("start", "phase")
    }
    return replace(Traits(**notes), stance=Posture(notes.get("stance", "standing")))


@cache
def built_in(name: str) -> Performance:
    return read_performance(name, tomllib.loads(_text(name)))


def read_performance(name: str, table: dict[str, Any]) -> Performance:
    """Raises `ValueError` for a key that is not known."""
    start, phases, traits = table.get("start", {}), table["phase"], _traits(table)
    if unknown := {key for each in (start, *phases) for key in each} - STANDING.keys() - OTHER_KEYS:
        raise ValueError(f"The performance {name} has unknown keys: {', '.join(sorted(unknown))}.")
    first = {key: v for key, v in STANDING.items() if key.replace("foot", "leg") not in start} | start
    keys = _Keys([first, *phases], is_moving=traits.stance in (Posture.WALKING, Posture.RUNNING))
    performance = Performance.of(name, STANDARD, keys.curve("hips") * AXES, _free_turns(keys))
    for limb in (*LEGS, *ARMS):
        performance = _with_contacts(performance, keys, limb)
    ends, cues = keys.times[1:].tolist(), ("physics", "drop")
    return replace(
        performance,
        resting=keys.curve("rests")[:, 0],
        touches=np.stack([_touches(keys, side) for side in "lr"], axis=1),
        strengths=keys.curve("strength", width=len(MUSCLES)),
        phases=tuple(
            Phase(each["name"], end, Timing(each.get("timing", "move")))
            for each, end in zip(phases, ends, strict=True)
        ),
        cues={cue: float(keys.times[row]) for row, each in enumerate(phases) for cue in cues if cue in each},
        traits=traits,
    )


class _Keys:
    """Each phase has the pose that it ends in. A channel runs through the phases that set it."""

    def __init__(self, poses: list[dict[str, Any]], *, is_moving: bool) -> None:
        self.poses, self._is_moving = poses[:1], is_moving
        for pose in poses[1:]:
            last = self.poses[-1]
            kept = (key for key in LASTING if key in last and key.replace("foot", "leg") not in pose)
            self.poses.append({key: last[key] for key in kept} | pose)
        self.times = np.cumsum([0.0, *(each["seconds"] for each in poses[1:])])
        self.at = np.arange(round(self.times[-1] * RATE) + 1) / RATE

    def rows(self, *channels: str) -> list[int]:
        return [row for row, each in enumerate(self.poses) if any(name in each for name in channels)]

    def curve(self, channel: str, width: int = 1) -> Array:
        rows = self.rows(channel)
        values = [self.poses[row][channel] for row in rows]
        keys = np.array([each if isinstance(each, list) else [each] * width for each in values], float)
        stops = np.array([channel in ("hips", "pelvis") and "impact" in self.poses[row] for row in rows])
        return through(self.times[rows], keys, self.at, stops, start=float(self._is_moving))

    def angles(self, channel: str, trailing: str = "") -> Array:
        curve = np.radians(self.curve(channel))
        return sprung(curve, TRAILING[trailing][0] / RATE, TRAILING[trailing][1]) if trailing else curve

    def weights(self, rows: list[int], values: list[Any]) -> Array:
        return through(self.times[rows], np.array(values, float).reshape(len(rows), -1), self.at)


def _about(axis: Array, angles: Array) -> Array:
    return from_rotation_vectors(axis * angles[:, None])


def _trunk_turn(angles: Array) -> Array:
    bend, lean, twist = angles.T
    return _about(LEFT, bend) @ _about(-FORWARD, lean) @ about_z(twist)


def _limb_turn(angles: Array, side: int) -> Array:
    forwards, outwards, _, inwards = angles.T
    swing = np.column_stack([-forwards, -side * outwards, 0 * inwards])
    return from_rotation_vectors(swing) @ about_z(-side * inwards)


def _free_turns(keys: _Keys) -> Array:
    """Before any hand or foot is put on the ground."""
    turns = np.empty((len(keys.at), len(STANDARD.parents), 3, 3))
    turns[:, 0] = pelvis = about_z(keys.angles("turn")[:, 0]) @ _trunk_turn(keys.angles("pelvis"))
    chest = keys.angles("chest", "chest")
    turns[:, 1], turns[:, 2] = pelvis @ _trunk_turn(chest / 2), pelvis @ _trunk_turn(chest)
    turns[:, 3] = turns[:, 2] @ _trunk_turn(keys.angles("head", "head"))
    for limb, chain in STANDARD.limbs.items():
        side = "lr"[chain.side < 0]
        if limb in ARMS:
            angles, bends = keys.angles(f"arm_{side}", "arm"), keys.angles(f"arm_{side}", "elbow")[:, 2]
            # The wrist trails the elbow in turn.
            end = _about(chain.hinge, np.clip(sprung(bends, 14 / RATE, 0.5) - bends, -0.5, 0.5))
        else:
            is_keyed = bool(keys.rows(f"leg_{side}"))
            angles = keys.angles(f"leg_{side}") if is_keyed else np.tile([0.2, 0, 0.4, 0], (len(turns), 1))
            bends, end = angles[:, 2], _about(LEFT, keys.angles(f"ankle_{side}")[:, 0])
        turns[:, chain.upper] = turns[:, STANDARD.parents[chain.upper]] @ _limb_turn(angles, chain.side)
        turns[:, chain.lower] = turns[:, chain.upper] @ _about(chain.hinge, np.maximum(bends, 0.03))
        turns[:, chain.end] = turns[:, chain.lower] @ end
    return turns


def _with_contacts(performance: Performance, keys: _Keys, limb: int) -> Performance:
    """Puts a hand or foot where it is keyed on the ground, and carries it from each place to the next."""
    chain = STANDARD.limbs[limb]
    side = "lr"[chain.side < 0]
    channel = f"foot_{side}" if limb in LEGS else f"hand_{side}"
    rows = keys.rows(channel, f"leg_{side}" if limb in LEGS else channel)
    is_down = [isinstance(keys.poses[row].get(channel), list) for row in rows]
    down = [row for row, each in zip(rows, is_down, strict=True) if each]
    if not down:
        return performance
    share = keys.weights(rows, is_down)[:, 0]
    values = keys.weights(down, [[*keys.poses[row][channel], 0, 0][:4] for row in down])
    points, planted = np.column_stack([values[:, :2] * AXES[:2], 0 * share]), share > 0.999
    tipped, heading = np.radians(values[:, 2:] if limb in LEGS else values[:, :1:-1]).T
    for first, second in pairwise(down):
        way = math.dist(keys.poses[first][channel][:2], keys.poses[second][channel][:2])
        progress = (keys.at - keys.times[first]) / (keys.times[second] - keys.times[first])
        if way:
            arc = np.abs(np.sin(np.pi * np.clip(progress, 0, 1) ** 0.85)) ** 1.5
            points[:, 2] += min(0.02 + 0.12 * way, 0.09) * arc * (tipped < 1)
            planted &= (progress <= 0) | (progress >= 1)
    # A foot on its toes rolls over with the pelvis.
    roll = -np.arcsin(performance.turns[:, 0, 2, 0]) * smoothstep(tipped / 1.2)
    end = about_z(heading) @ _about(-FORWARD, roll) @ _about(LEFT, tipped)
    if limb in ARMS:
        end = end @ basis(FORWARD, -UP) @ basis(-UP, -chain.side * LEFT).T  # The palm is flat.
    targets = points - turned(end, chain.grip) * (1, 1, 0)
    targets[:, 2] -= (end[:, 2] @ STANDARD.points[chain.end].T).min(1)
    return _reaching(performance, limb, targets, end, share, planted)


def _reaching(
    performance: Performance, limb: int, targets: Array, end: Array, share: Array, planted: Mask
) -> Performance:
    chain, turns = STANDARD.limbs[limb], performance.turns
    if limb in LEGS:
        ankle, pole = _leg_goal(performance, limb, targets, end, share)
        result = performance.with_tips({limb: ankle}, {limb: pole})
    else:
        pole = turned(turns[:, STANDARD.chest], 0.8 * chain.side * LEFT - 0.4 * FORWARD - 0.6 * UP)
        result = performance.with_tips({limb: targets}, {limb: pole}, share)
    turns, all_planted = result.turns.copy(), result.planted.copy()
    loose = turns[:, chain.lower] @ transposed(performance.turns[:, chain.lower])
    turns[:, chain.end] = between(loose @ performance.turns[:, chain.end], end, smoothstep(share))
    gaps = length(targets - performance.joints[:, chain.upper]) - STANDARD.reach(limb)
    all_planted[:, limb] = planted & (gaps < 0.06)
    return replace(result, turns=turns, planted=all_planted)


def _leg_goal(
    performance: Performance, leg: int, placed: Array, foot: Array, share: Array
) -> tuple[Array, Array]:
    """Where the ankle is and the knee points, a share of the way from the free leg to the placed foot.

    Blending the joints' angles instead would swing the leg through the ground.
    """
    chain, left = STANDARD.limbs[leg], performance.turns[:, 0, :, 0]
    hip, free = performance.joints[:, [chain.upper, chain.end]].swapaxes(0, 1)
    loose = cross(unit(free - hip), turned(performance.turns[:, chain.upper], chain.hinge))
    # The knee goes between the way of the hips and that of the foot, and a little outwards.
    steered = unit(cross(unit(placed - hip), left + foot[..., 0]) + 0.15 * chain.side * left)
    free[:, 2] = np.maximum(free[:, 2], LEG_RADIUS)
    placed = hip + unit(placed - hip) * np.minimum(length(placed - hip), STANDARD.leg)[:, None]
    ankle, pole = free + share[:, None] * (placed - free), loose + share[:, None] * (steered - loose)
    # Keeling over from the knees leaves them behind, on the side of the higher hip.
    on_toes = share * (1 - foot[:, 2, 2].clip(0, 1))
    behind = (left * np.sign(left[:, 2:]) + turned(performance.turns[:, 0], FORWARD)) * LEVEL
    return ankle, _above_ground(hip, ankle, pole, behind, on_toes * smoothstep(np.abs(left[:, 2]) / 0.25))


def _above_ground(hip: Array, ankle: Array, pole: Array, side: Array, is_sided: Array) -> Array:
    """The pole of a knee that has swung out of the ground: the nearer way, or as far as `is_sided` to `side`.

    A knee that is straight below the leg's axis stays there, since it is kneeling.
    """
    aim, half = unit(ankle - hip), length(ankle - hip) / 2
    aside = unit(cross(aim, UP))
    down, radius = cross(aim, aside), np.sqrt(np.maximum(STANDARD.leg**2 / 4 - half**2, 1e-6))
    room = ((hip + ankle)[:, 2] / 2 - LEG_RADIUS) / np.maximum(-down[:, 2] * radius, 1e-6)
    swing, least = np.arctan2((pole * aside).sum(1), (pole * down).sum(1)), np.arccos(np.clip(room, -0.5, 1))
    way, is_near = np.sign((side * aside).sum(1)), smoothstep((least + 0.4 - np.abs(swing)) / 0.4)
    swing += way * np.maximum(least - way * swing, 0) * is_sided * is_near
    swing += np.sign(swing) * np.maximum(least - np.abs(swing), 0) * smoothstep((np.abs(swing) - 0.15) / 0.35)
    return np.asarray(down * np.cos(swing)[:, None] + aside * np.sin(swing)[:, None])


def _touches(keys: _Keys, side: str) -> Array:
    rows = keys.rows(f"hand_{side}")
    spots = [keys.poses[row][f"hand_{side}"] for row in rows]
    if unknown := [each for each in spots if isinstance(each, str) and each not in (*SPOTS, "free")]:
        raise ValueError(f"A hand cannot touch {unknown[0]!r}. Use one of {', '.join(SPOTS)}.")
    return keys.weights(rows, [[each == spot for spot in SPOTS] for each in spots])


def names_for(*purposes: str) -> list[str]:
    """Those of the built-ins for these purposes, or else of all."""
    return [each for each in names() if not purposes or traits_of(each).purpose in purposes]


def built_ins(*purposes: str) -> tuple[Performance, ...]:
    return tuple(map(built_in, names_for(*purposes)))


def offered_performances() -> list[str]:
    """The names that an artist can choose."""
    return [AUTO, *names_for("death", "ground")]

"""Builds the contents of manifest.json."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.batch.timing import ClipMoment
from ...core.batch.variation import Variation
from ...core.clips.keyer import ClipSpace
from ...core.math.vectors import UP, length
from ...core.model.declare import declared
from .messages import ClipResult
from .order import Order

VERSION = 1


def describe_hit(variation: Variation) -> dict[str, Any]:
    hit = variation.hit
    return {
        "frame": variation.frame,
        "hitbox": hit.hitbox or None,
        "side": variation.side and str(variation.side),
        "direction": hit.direction and list(hit.direction),
        "heading": variation.heading,
        "impulse": hit.impulse,
        "preset": str(variation.preset),
        "behavior": list(variation.behavior.names),
        "steps": variation.behavior.steps if "stagger" in variation.behavior.names else None,
        "dying_time": variation.behavior.dying_time,
        "take": variation.take,
        "speed": variation.speed,
    }


def describe_motion(variation: Variation, result: ClipResult, space: ClipSpace) -> dict[str, Any]:
    pelvis, fps = space.motion.bones[:, space.keyer.figure.pelvis, :3, 3], space.motion.fps
    last, direction, review = len(pelvis) - 1, variation.hit.direction, result.review
    return {
        "performance": review.performance,
        "frames": [result.first_frame, result.first_frame + last],
        "length": round((len(space.keyer.steps(space.motion)) - 1) / (space.keyer.fps or fps), 6),
        "start_position": _rounded(pelvis[0]),
        "end_position": _rounded(pelvis[-1]),
        "shift": _rounded(space.shift),
        "in_clip": {
            "start_position": _rounded(space.position(pelvis[0], 0)),
            "end_position": _rounded(space.position(pelvis[-1], last)),
            "hit_direction": direction and _rounded(space.direction(np.array(direction))),
        },
        "events": [_describe_moment(moment, space) for moment in review.moments],
        "face": review.face,
        "turn": review.turn,
        "flags": review.flags,
        "measures": review.measures,
    }


def _describe_moment(moment: ClipMoment, space: ClipSpace) -> dict[str, Any]:
    return {
        "type": moment.type,
        "time": round(moment.step / space.motion.fps, 6),
        "part": moment.part,
        "position": _rounded(space.position(np.array(moment.position), moment.step)),
    }


def describe_batch(order: Order, clips: Sequence[dict[str, Any]], warnings: Sequence[str]) -> dict[str, Any]:
    settings = order.model.settings
    values = {each.key: getattr(settings, each.name) for each in declared(type(settings))}
    start = order.common.start_pose
    up = order.model.keyer.nodes.from_scene[:3, :3] @ UP
    return {
        "version": VERSION,
        "character": order.character,
        "fps": order.fps,
        "seed": order.seed,
        "export": {key: str(value) if isinstance(value, str) else value for key, value in values.items()},
        "clip_space": {
            "up": _rounded(up / length(up)),
            "units_per_metre": round(float(length(up)) / order.model.unit_length, 5),
        },
        "start_pose": start and {"action": start.action or None, "frame": start.frame},
        "clips": list(clips),
        "warnings": list(dict.fromkeys(warnings)),
    }


def _rounded(vector: Any) -> list[float]:
    return [round(float(part), 5) + 0.0 for part in vector]

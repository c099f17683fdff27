"""Builds the contents of manifest.json."""

from collections.abc import Sequence
from typing import Any

from ...core.batch.variation import Variation
from ...core.clips.motion import Motion
from ...core.model.declare import declared
from .messages import ClipResult
from .order import Order

VERSION = 1


def describe_clip(
    order: Order, variation: Variation, outcome: ClipResult, motion: Motion, file: str
) -> dict[str, Any]:
    hit, shift = variation.hit, order.model.keyer.shift(motion)
    pelvis = motion.bones[:, order.model.figure.pelvis, :3, 3]
    return {
        "number": variation.number,
        "name": motion.name,
        "file": file,
        "parameters": {
            "frame": variation.frame,
            "hitbox": hit.hitbox or None,
            "direction": hit.direction and list(hit.direction),
            "heading": variation.heading,
            "impulse": hit.impulse,
            "preset": str(variation.preset),
            "behavior": list(variation.behavior.names),
            "steps": variation.behavior.steps if "stagger" in variation.behavior.names else None,
            "dying_time": variation.behavior.dying_time,
        },
        "frames": [outcome.first_frame, outcome.first_frame + len(pelvis) - 1],
        "length": round((len(pelvis) - 1) / order.fps, 6),
        "start_position": _rounded(pelvis[0]),
        "end_position": _rounded(pelvis[-1]),
        "shift": _rounded(shift),
        "face": outcome.face,
        "flags": outcome.flags,
        "measures": outcome.measures,
    }


def describe_batch(order: Order, clips: Sequence[dict[str, Any]], warnings: Sequence[str]) -> dict[str, Any]:
    settings = order.model.settings
    values = {each.key: getattr(settings, each.name) for each in declared(type(settings))}
    return {
        "version": VERSION,
        "character": order.character,
        "fps": order.fps,
        "seed": order.seed,
        "export": {key: str(value) if isinstance(value, str) else value for key, value in values.items()},
        "clips": list(clips),
        "warnings": list(dict.fromkeys(warnings)),
    }


def _rounded(vector: Any) -> list[float]:
    return [round(float(part), 5) + 0.0 for part in vector]

"""The artist's own clips as text, which a character stores so that its file stands alone."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..body.figure import STANDARD
from ..math.transforms import from_rotation_vectors, to_rotation_vectors
from ..model.performance import OwnClip, PerformanceSettings
from ..performance.clip_analysis import understood
from ..performance.record import Performance
from .storage import pack_arrays, unpack_arrays

ANGLE_STEP = 2e-4  # rad
MOST_CURL = 4.5  # rad: a fist


def stored_motion(motion: Performance) -> str:
    assert motion.small_joints is not None
    angles = {"turns": to_rotation_vectors(motion.turns), "small": np.minimum(motion.small_joints, MOST_CURL)}
    arrays = {name: np.rint(each / ANGLE_STEP).astype(np.int16) for name, each in angles.items()}
    return pack_arrays({"rate": np.array(motion.rate), "hips": motion.hips.astype(np.float32), **arrays})


def _motion(arrays: dict[str, Any]) -> Performance:
    turns = from_rotation_vectors(arrays["turns"] * ANGLE_STEP)
    motion = Performance.of("", STANDARD, arrays["hips"].astype(float), turns, float(arrays["rate"]))
    return replace(motion, small_joints=arrays["small"] * ANGLE_STEP)


@lru_cache(maxsize=512)
def performance_of(clip: OwnClip) -> Performance | None:
    """None where its motion is missing or damaged."""
    motion = unpack_arrays(clip.motion, _motion)
    return understood(motion, clip) if motion else None


def library_of(settings: PerformanceSettings) -> tuple[Performance, ...]:
    return tuple(filter(None, map(performance_of, settings.clips)))


def longest_clip(settings: PerformanceSettings, purpose: str) -> float:
    """The seconds, on a person, of the longest of the artist's clips for that purpose. 0 if there is none."""
    return max(
        (each.duration for each in library_of(settings) if each.traits.purpose == purpose), default=0.0
    )

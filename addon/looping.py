"""Make an F-curve repeat."""

from typing import Any

from bpy.types import FCurve


def repeat_curve(curve: FCurve, *, accumulate: bool) -> None:
    """Repeat the keys both ways. With `accumulate` each cycle starts where the last one ended."""
    cycles: Any = curve.modifiers.new("CYCLES")
    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET" if accumulate else "REPEAT"

"""Mutes the drivers that would override a bake's keys, and turns them on again.

Blender evaluates drivers after actions, and a driver's mute switch cannot be keyed. So the bake holds the
driven values for the whole shot, and the drivers stay muted for as long as the object is baked.
"""

from collections.abc import Collection, Sequence
from typing import Any

from bpy.types import Object

from ..blender.compat import drivers_of


def driven_channels(item: Object, paths: Collection[str]) -> list[tuple[str, int]]:
    """The path and array index of each working driver on one of these properties."""
    return [(c.data_path, c.array_index) for c in drivers_of(item) if c.data_path in paths and not c.mute]


def mute_drivers(item: Object, channels: Collection[tuple[str, int]]) -> list[list[Any]]:
    """Mute these drivers, and return each one's path, index and place among the muted.

    Blender evaluates drivers after actions, and a driver's mute switch cannot be keyed. So the bake holds the
    driven values for the whole shot, and the drivers stay muted for as long as the object is baked.
    """
    wanted = set(channels)
    for curve in drivers_of(item):
        if (curve.data_path, curve.array_index) in wanted:
            curve.mute = True
    muted = [(curve.data_path, curve.array_index) for curve in drivers_of(item) if curve.mute]
    return [[*channel, place] for place, channel in enumerate(muted) if channel in wanted]


def unmute_drivers(item: Object, noted: Sequence[Sequence[Any]]) -> list[tuple[str, int]]:
    """Turn the drivers on again, and return their channels as they are now named."""
    by_channel = {(curve.data_path, curve.array_index): curve for curve in drivers_of(item)}
    muted = [curve for curve in drivers_of(item) if curve.mute]
    channels = []
    for path, index, place in noted:
        curve = by_channel.get((path, index))
        # Renaming a bone or a constraint changes the driver's path, but not its place in the list.
        if curve is None and place < len(muted) and muted[place].array_index == index:
            is_alike = muted[place].data_path.rpartition(".")[2] == path.rpartition(".")[2]
            curve = muted[place] if is_alike else None
        if curve is not None:
            curve.mute = False
            channels.append((curve.data_path, index))
    return channels

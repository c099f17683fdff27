"""Saves keys in place of our drivers on a library override, so that it falls and hides without the add-on.

Blender saves an override's own NLA tracks, but not its drivers. The track exists only in the saved file.
"""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import FCurve, Object

from ..animation.keys import Interpolation, write_curve
from ..animation.proxy_constraints import WEIGHT_PATH, our_drivers, reset_driven_values
from ..animation.stash import add_track
from ..blender.compat import active_fcurves, new_action
from ..blender.generated import proxy_of
from . import hiding

TRACK = "Deadweight Switches"


def _switches(item: Object) -> Iterator[tuple[str, FCurve]]:
    """Yield each path that we drive, with the curve whose keys switch it."""
    proxy = proxy_of(item)
    for curve in active_fcurves(proxy) if proxy else ():
        if curve.data_path == WEIGHT_PATH:
            yield from ((driver.data_path, curve) for driver in our_drivers(item))
    for driver in item.animation_data.drivers if item.animation_data and hiding.note_of(item) else ():
        if driver.data_path in hiding.SWITCHES:
            yield driver.data_path, driver


def add(item: Object) -> None:
    """Call before saving."""
    remove(item)
    # Of a driver, Blender saves only the value that it last gave.
    hiding.reset_driven_values(item)
    reset_driven_values(item)
    if not (switches := list(_switches(item))):
        return
    keeper = bpy.data.objects.new(TRACK, None)  # An action can be keyed only while something plays it.
    action = new_action(f".{item.name} Switches", keeper)
    for path, curve in switches:
        frames, values = zip(*(key.co[:] for key in curve.keyframe_points), strict=True)
        write_curve(action, path, 0, frames, values, interpolation=Interpolation.CONSTANT)
    bpy.data.objects.remove(keeper)
    strip: Any = add_track(item, TRACK).strips.new(TRACK, int(action.frame_range[0]), action)
    strip.action_frame_end += 1
    strip.extrapolation = "HOLD"


def remove(item: Object) -> None:
    """Call after saving, and before anything is read from a file that was saved so."""
    tracks: Any = item.animation_data.nla_tracks if item.animation_data else ()
    for track in [each for each in tracks if each.name.startswith(TRACK) and not each.is_override_data]:
        actions = [strip.action for strip in track.strips if strip.action]
        tracks.remove(track)
        bpy.data.batch_remove([action for action in actions if not action.users])

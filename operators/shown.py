"""Fields of the sidebar that stand for something of the active character.

They store nothing. They belong to the scene because Blender makes no undo step for the window manager's.
"""

from typing import Any

import bpy
from bpy.types import Scene

from ..addon import data
from ..addon.data.events import active_event, frame_of
from ..addon.editing.beats import move_beats
from ..addon.editing.event_handles import retime
from ..addon.views import deaths, selection
from ..addon.views.beats import TimedFall, shown_timed_fall
from ..core.model.declare import Setting, declared
from ..core.model.muscles import Muscles
from .command import props


def _deaths(_scene: Scene, _context: Any) -> Any:
    character = selection.character(bpy.context)
    return deaths.offered_deaths(character) if character else ()


def _get_death(_scene: Scene) -> int:
    character = selection.character(bpy.context)
    item = deaths.chosen_death(character) if character else None
    return item[-1] if item else 0


def _set_death(_scene: Scene, number: int) -> None:
    if character := selection.character(bpy.context):
        stored, name = data.owner_data(character).performance, deaths.offered_deaths(character)[number][0]
        stored.enabled = name != deaths.NO_ACTING
        if stored.enabled:
            stored.name = name


def _beat_field(name: str, description: str) -> Any:
    def shown(scene: Scene) -> TimedFall | None:
        character = selection.character(bpy.context)
        return shown_timed_fall(scene, character) if character else None

    def get(scene: Scene) -> int:
        fall = shown(scene)
        return fall.beats[name].frame if fall and name in fall.beats else 0

    def move(scene: Scene, frame: int) -> None:
        if (fall := shown(scene)) and name in fall.beats:
            move_beats(scene, {fall.beats[name]: frame})

    return props.IntProperty(name=name.title(), description=description, get=get, set=move, options=set())


def _strength_field(setting: Setting) -> Any:
    """Unlike the character's own property, it cannot be keyed into the character's action."""

    def get(_scene: Scene) -> float:
        character = selection.character(bpy.context)
        return getattr(data.owner_data(character).muscles, setting.name) if character else 1.0

    def put(_scene: Scene, value: float) -> None:
        if character := selection.character(bpy.context):
            setattr(data.owner_data(character).muscles, setting.name, value)

    limits = {"min": setting.min, "max": setting.max, "soft_max": setting.soft_max, "subtype": "FACTOR"}
    return props.FloatProperty(
        name=setting.label, description=setting.description, get=get, set=put, options=set(), **limits
    )


def _get_event_frame(scene: Scene) -> int:
    event = active_event(scene)
    return frame_of(scene, event) if event else 0


def _set_event_frame(scene: Scene, frame: int) -> None:
    if active_event(scene):
        retime(scene, data.scene_data(scene).events_index, frame)


_FIELDS = {
    **{
        f"deadweight_{each.name}_strength": _strength_field(each)
        for each in declared(Muscles)
        if each.keyable
    },
    "deadweight_hit": _beat_field("hit", "The frame of the hit. The whole fall moves with it"),
    "deadweight_knees": _beat_field("knees", "The frame on which the knees touch the ground"),
    "deadweight_ground": _beat_field("ground", "The frame on which the trunk lands"),
    "deadweight_still": _beat_field("still", "The frame on which the body lies still"),
    "deadweight_event_frame": props.IntProperty(
        name="Frame",
        description="The frame of the hit. It stays on its spot of the body, and its fall moves with it",
        get=_get_event_frame,
        set=_set_event_frame,
        options=set(),
    ),
    "deadweight_death": props.EnumProperty(
        name="Death",
        description="The death that the active character acts",
        items=_deaths,
        get=_get_death,
        set=_set_death,
        options=set(),
    ),
}


def register() -> None:
    for name, field in _FIELDS.items():
        setattr(Scene, name, field)


def unregister() -> None:
    for name in _FIELDS:
        delattr(Scene, name)
    deaths.forget_thumbnails()

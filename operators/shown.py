"""Fields of the Direct page that stand for something of the active character.

They store nothing. They belong to the scene because Blender makes no undo step for the window manager's.
"""

from typing import Any

import bpy
from bpy.types import Scene

from ..addon import data
from ..addon.views import deaths, selection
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


_FIELDS = {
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

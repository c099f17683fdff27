"""The deaths that a character can choose from, each with a thumbnail that is drawn as it is first shown."""

from functools import cache, lru_cache
from typing import Any

import bpy.utils.previews
import numpy as np
from bpy.types import Object

from ...core.model.performance import AUTO
from ...core.performance.key_poses import built_ins, offered_performances
from ...core.performance.record import Performance
from ...core.performance.thumbnail import SIZE, Moment, moments, thumbnail
from .. import data
from .own_clips import understood

NO_ACTING = "Ragdoll Only"
_NO_DEATHS = ("get up", "reaction")
_EXAMPLES = ("arch", "double_over", "kneel")  # which stand for the automatic choice
Item = tuple[str, str, str, int, int]  # of an enum property


def offered_deaths(character: Object) -> tuple[Item, ...]:
    """The character's own clips come before the built-in deaths."""
    clips = map(understood, data.owner_data(character).performance.clips)
    return _items(tuple(each for each in clips if each and each.traits.purpose not in _NO_DEATHS))


def chosen_death(character: Object) -> Item | None:
    stored = data.owner_data(character).performance
    name = stored.name if stored.enabled else NO_ACTING
    return next((item for item in offered_deaths(character) if item[0] == name), None)


# Blender does not copy the texts of an enum's items, so they must stay alive here.
@lru_cache(maxsize=32)
def _items(own: tuple[Performance, ...]) -> tuple[Item, ...]:
    names = set(offered_performances()) - {each.name for each in own}
    built_in = sorted(
        (each for each in built_ins() if each.name in names), key=lambda each: each.traits.title
    )
    some = [each for each in built_ins() if each.name in _EXAMPLES]
    found = [
        (AUTO, "Automatic", "Choose by the wound, the pose and the room", [moments(e)[1] for e in some]),
        (NO_ACTING, NO_ACTING, "Act no death. The style and the behaviors decide", moments(some[0])[-1:]),
        *(
            (e.name, e.name if e in own else e.traits.title, _use_of(e), moments(e))
            for e in (*own, *built_in)
        ),
    ]
    return tuple((*texts, _icon(tuple(shown)), number) for number, (*texts, shown) in enumerate(found))  # type: ignore[misc]


def _use_of(performance: Performance) -> str:
    traits = performance.traits
    wounds = f", and suits a wound in the {' or '.join(traits.wounds)}" if traits.wounds else ""
    return f"Begins {traits.stance}{f' at a {traits.leans_on}' if traits.leans_on else ''}{wounds}"


@cache
def _previews() -> Any:
    return bpy.utils.previews.new()


@cache
def _icon(shown: tuple[Moment, ...]) -> int:
    preview, picture = _previews().new(str(len(_previews()))), thumbnail(shown)
    picture[..., :3] *= picture[..., 3:]
    preview.image_size, preview.icon_size = (SIZE, SIZE), (SIZE // 4, SIZE // 4)
    preview.image_pixels_float.foreach_set(picture.astype(np.float32).ravel())
    small = picture.reshape(SIZE // 4, 4, SIZE // 4, 4, 4).mean((1, 3))
    preview.icon_pixels_float.foreach_set(small.astype(np.float32).ravel())
    return int(preview.icon_id)


def forget_thumbnails() -> None:
    bpy.utils.previews.remove(_previews())
    for cached in (_previews, _icon, _items):
        cached.cache_clear()

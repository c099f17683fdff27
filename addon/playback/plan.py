"""Works out a whole shot from a scene: its history, and the takes that act it out."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core import rules
from ...core.model import Scenario
from ...core.motion.take import Take
from ...core.motion.transforms import Array
from ...core.motion.trial import Trial, digest
from ...core.rules import History
from .. import data, physics
from ..built import Role, is_baked, role
from ..puppet import puppets_off
from ..rig.ragdoll import generate_ragdoll, has_ragdoll, is_current, remove_objects, remove_ragdoll
from .director import Director

REMEMBERED_BYTES = 200_000_000
_tracks: OrderedDict[str, list[Array]] = OrderedDict()


@dataclass(frozen=True)
class Plan:
    """What happens in a scene. It holds no Blender data, so it stays safe across undo."""

    scenario: Scenario
    history: History
    warnings: tuple[str, ...]


def forget_trials() -> None:
    _tracks.clear()


def _remembered(trial: Trial) -> list[Array]:
    """An edit that leaves a fall as it was does not simulate it again."""
    key = digest(trial)
    if key not in _tracks:
        _tracks[key] = physics.simulate(trial)
        size = sum(track.nbytes for tracks in _tracks.values() for track in tracks)
        while size > REMEMBERED_BYTES and len(_tracks) > 1:
            size -= sum(track.nbytes for track in _tracks.popitem(last=False)[1])
    _tracks.move_to_end(key)
    return _tracks[key]


def _update_ragdolls(scene: Scene, scenario: Scenario, objects: dict[str, Object]) -> None:
    remove_objects(
        [item for item in scene.objects if role(item) in (Role.BODY, Role.JOINT) and not item.parent]
    )
    for character in scenario.characters:
        armature = objects[character.name]
        if has_ragdoll(armature) and not is_current(armature, character):
            if character.hitboxes:
                generate_ragdoll(scene, armature)
            else:
                remove_ragdoll(armature)


@contextmanager
def directed(scene: Scene) -> Iterator[tuple[Plan, Director, dict[Object, Take]]]:
    """Work out the shot. Inside the block, sampling gives the artist's own animation. Raises `InputError`."""
    scenario, objects = data.read_scene(scene), data.owners(scene)
    _update_ragdolls(scene, scenario, objects)
    with puppets_off(scene.objects):
        director = Director(scene, scenario, objects, _remembered)
        history = rules.simulate(scenario)
        director.follow(event for event in history.events if not is_baked(objects[event.target]))
        takes = director.takes()
        warnings = (*data.notices(scene), *history.warnings, *director.warnings)
        yield Plan(scenario, history, warnings), director, takes

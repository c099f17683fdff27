"""Works out a whole shot from a scene: its history, and the takes that act it out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core import rules
from ...core.model import Scenario
from ...core.motion.take import Take
from ...core.rules import History
from .. import data
from ..built import is_baked
from ..puppet import puppets_off
from .director import Director
from .trials import remembered
from .upkeep import cautions, mend


@dataclass(frozen=True)
class Plan:
    """What happens in a scene. It holds no Blender data, so it stays safe across undo."""

    scenario: Scenario
    history: History
    warnings: tuple[str, ...]


@contextmanager
def directed(scene: Scene) -> Iterator[tuple[Plan, Director, dict[Object, Take]]]:
    """Work out the shot. Inside the block, sampling gives the artist's own animation. Raises `InputError`."""
    mend(scene)
    scenario, objects = data.read_scene(scene), data.owners(scene)
    with puppets_off(scene.objects):
        director = Director(scene, scenario, objects, remembered)
        history = rules.simulate(scenario)
        director.follow(event for event in history.events if not is_baked(objects[event.target]))
        takes = director.takes()
        warnings = (*data.notices(scene), *cautions(scene), *history.warnings, *director.warnings)
        yield Plan(scenario, history, warnings), director, takes

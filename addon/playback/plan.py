"""Works out a whole shot from a scene: its history, and the takes that act it out."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from bpy.types import Object, Scene

from ...core import rules
from ...core.model import Scenario
from ...core.motion.take import Take
from ...core.rules import History
from .. import data
from ..acting.director import Director
from ..acting.dressing import dress
from ..acting.stage import SceneStage
from ..effects.kick import kicks_off
from ..physics import Spares
from ..puppet import puppets_off
from ..scratch import removing_together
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
    """Work out the shot, and update its effects. Raises `InputError`.

    Inside the block, sampling gives the artist's own animation.
    """
    mend(scene)
    scenario, objects = data.read_scene(scene), data.owners(scene)
    with puppets_off(scene.objects), closing(Spares()) as spares, removing_together():
        with kicks_off(scene):
            director = Director(scene, scenario, objects, partial(remembered, spares=spares))
            history = rules.simulate(scenario, SceneStage(director))
            director.follow(history)
            takes = director.takes()
        # What a newer release has set up is not read, so its effects would pass for leftovers.
        if not any(map(data.is_newer, (scene, *scene.objects))):
            takes |= dress(director, history)
        warnings = (*data.notices(scene), *cautions(scene), *history.warnings, *director.troupe.warnings)
        yield Plan(scenario, history, warnings), director, takes

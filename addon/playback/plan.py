"""Works out a whole shot from a scene: its history, and the pose tracks that act it out."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from bpy.types import Object, Scene

from ...core import rules
from ...core.model import Scenario
from ...core.posing.pose_track import PoseTrack
from ...core.rules import History
from .. import data, physics
from ..animation.proxy import proxies_off
from ..blender.generated import is_baked
from ..blender.scratch import removing_together
from ..effects.kick import kicks_off
from ..pipeline.apply_effects import apply_effects
from ..pipeline.environment import environment_warnings
from ..pipeline.event_dispatch import EventDispatcher
from ..pipeline.scene_queries import BlenderQueries
from .fall_cache import file_falls
from .repair import cautions, repair_scene


@dataclass(frozen=True)
class Plan:
    """What happens in a scene. It holds no Blender data, so it stays safe across undo."""

    scenario: Scenario
    history: History
    warnings: tuple[str, ...]


def _renewal_notice(name: str) -> str:
    return (
        f"An edit changed the saved fall of {name}, and a newer solver made the new one, so it may differ "
        "by more than the edit alone would explain. Undo the edit to get the saved fall back."
    )


@contextmanager
def directed(scene: Scene) -> Iterator[tuple[Plan, EventDispatcher, dict[Object, PoseTrack]]]:
    """Work out the shot, and update its effects. Raises `InputError`.

    Inside the block, sampling gives the artist's own animation.
    """
    repair_scene(scene)
    scenario, objects = data.read_scene(scene), data.owners(scene)
    with proxies_off(scene.objects), closing(physics.ObjectPool()) as pool, removing_together():
        solver = file_falls.solver(scene, partial(physics.simulate, pool=pool))
        with kicks_off(scene):
            dispatcher = EventDispatcher(scene, scenario, objects, solver)
            history = rules.simulate(scenario, BlenderQueries(dispatcher))
            dispatcher.follow(history)
            pose_tracks = dispatcher.pose_tracks()
        # What a newer release has set up is not read, so its effects would pass for leftovers.
        if not any(map(data.is_newer, (scene, *scene.objects))):
            pose_tracks |= apply_effects(dispatcher, history)
        file_falls.keep(scene, solver.used, {name for name, item in objects.items() if is_baked(item)})
        warnings = (
            *data.notices(scene),
            *cautions(scene),
            *environment_warnings(scene),
            *map(_renewal_notice, solver.renewed()),
            *history.warnings,
            *dispatcher.scene_context.warnings,
        )
        yield Plan(scenario, history, warnings), dispatcher, pose_tracks

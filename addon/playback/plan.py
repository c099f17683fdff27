"""Works out a whole shot from a scene: its history, and the pose tracks that show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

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
from ..pipeline.fall_paths import FallPath, fall_paths
from ..pipeline.finishing import finish, finish_faces
from ..pipeline.scene_queries import BlenderQueries
from ..pipeline.takes import DirectedFall
from ..pipeline.unfollowed import unfollowed_warnings
from ..rig.floor import floor_warnings
from .background import background
from .fall_cache import file_falls
from .repair import cautions, repair_scene


@dataclass(frozen=True)
class Plan:
    """What happens in a scene. It holds no Blender data, so it stays safe across undo."""

    scenario: Scenario
    history: History
    warnings: tuple[str, ...]
    reads: frozenset[int]  # the `session_uid` of every data-block that it was sampled from
    falls: tuple[FallPath, ...] = ()
    directed: tuple[DirectedFall, ...] = ()  # the takes and locks of the characters that are not baked


def _renewal_notice(name: str) -> str:
    return (
        f"An edit changed the saved fall of {name}, and a newer solver made the new one, so it may differ "
        "by more than the edit alone would explain. Undo the edit to get the saved fall back."
    )


@dataclass(frozen=True)
class SolvedShot:
    """A plan with the motion behind it. It holds Blender data, so it must not outlive the `planned` block."""

    plan: Plan
    dispatcher: EventDispatcher
    pose_tracks: dict[Object, PoseTrack]


@contextmanager
def planned(scene: Scene) -> Iterator[SolvedShot]:
    """Repair, read and solve the shot, and apply its effects. Raises `InputError`.

    Inside the block, sampling gives the artist's own animation.
    """
    background.wait()
    repair_scene(scene)
    scenario, objects = data.read_scene(scene), data.owners(scene)
    with proxies_off(scene.objects), removing_together():
        solver = file_falls.solver(scene, physics.simulate)
        with kicks_off(scene):
            dispatcher = EventDispatcher(scene, scenario, objects, solver)
            history, pose_tracks = _solve(scenario, dispatcher)
        pose_tracks |= _apply(scene, dispatcher, history, pose_tracks)
        file_falls.keep(scene, solver.used, {name for name, item in objects.items() if is_baked(item)})
        context = dispatcher.scene_context
        notices = map(_renewal_notice, solver.renewed())
        warnings = (*_scene_warnings(scene), *notices, *history.warnings, *context.warnings)
        warnings += tuple(dict.fromkeys(unfollowed_warnings(context)))
        falls = tuple(fall_paths(context, history, pose_tracks))
        plan = Plan(
            scenario, history, warnings, frozenset(context.reads), falls, tuple(dispatcher.takes.falls)
        )
        yield SolvedShot(plan, dispatcher, pose_tracks)


@contextmanager
def rehearsed(scene: Scene, scenario: Scenario) -> Iterator[EventDispatcher]:
    """Solve the scene with this scenario in place of its own, and apply nothing."""
    with proxies_off(scene.objects), removing_together():
        solver = file_falls.solver(scene, physics.simulate)
        with kicks_off(scene):
            dispatcher = EventDispatcher(scene, scenario, data.owners(scene), solver)
            _solve(scenario, dispatcher)
            yield dispatcher


def _solve(scenario: Scenario, dispatcher: EventDispatcher) -> tuple[History, dict[Object, PoseTrack]]:
    """Run the rules and work out all motion. This reads from the scene, and changes nothing in it."""
    history = rules.simulate(scenario, BlenderQueries(dispatcher))
    dispatcher.follow(history)
    dispatcher.takes.finish(history)
    return history, finish(dispatcher.scene_context, history, dispatcher.pose_tracks())


def _apply(
    scene: Scene, dispatcher: EventDispatcher, history: History, pose_tracks: dict[Object, PoseTrack]
) -> dict[Object, PoseTrack]:
    """Write the effects to the scene, and return the pose tracks of the debris among them."""
    # What a newer release has set up is not read, so its effects would be removed as unused.
    if any(map(data.is_newer, (scene, *scene.objects))):
        return {}
    finish_faces(dispatcher.scene_context, history, pose_tracks)
    return apply_effects(dispatcher, history)


def _scene_warnings(scene: Scene) -> list[str]:
    return [*data.notices(scene), *cautions(scene), *floor_warnings(scene), *environment_warnings(scene)]

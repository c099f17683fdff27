"""Works out a whole shot from a scene: its history, and the pose tracks that show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core.model import Scenario
from ...core.posing.pose_track import PoseTrack
from ...core.rules import History
from ...core.saved.cache import SavedResult
from ...core.shot.directed_falls import DirectedFall
from ...core.shot.event_dispatch import EventDispatcher
from ...core.shot.fall_paths import FallPath
from ...core.shot.records import SceneRecords
from ...core.shot.solve import Solution, solve
from .. import data
from ..blender.generated import is_baked
from ..effects.kick import kicks_off
from ..reading.environment import environment_warnings
from ..reading.reader import BlenderReader, reading
from ..reading.recordings import store
from ..rig.floor import floor_warnings
from .apply_effects import apply_effects
from .background import background
from .fall_cache import file_falls
from .migration import migrate
from .repair import cautions, repair_scene
from .travelling import note_directions


@dataclass(frozen=True)
class Plan:
    """What happens in a scene. It holds no Blender data, so it stays safe across undo."""

    scenario: Scenario
    history: History
    warnings: tuple[str, ...]
    reads: frozenset[int]  # the `session_uid` of every data-block that it was sampled from
    falls: tuple[FallPath, ...] = ()
    directed: tuple[DirectedFall, ...] = ()  # the takes and locks of the characters that are not baked


@dataclass(frozen=True)
class SolvedShot:
    """A plan with the motion behind it. It holds Blender data, so it must not outlive the `planned` block."""

    plan: Plan
    dispatcher: EventDispatcher
    pose_tracks: dict[Object, PoseTrack]


# For each open `solving_once`, what it has solved, with the saved falls and the data-blocks that this used.
_kept: list[list[tuple[Solution, EventDispatcher, list[SavedResult], set[int]]]] = []


@contextmanager
def solving_once() -> Iterator[None]:
    """For a block that edits nothing between plans. A shot with no bakes is then solved once."""
    _kept.append([])
    try:
        yield
    finally:
        _kept.pop()


@contextmanager
def planned(scene: Scene) -> Iterator[SolvedShot]:
    """Repair, read and solve the shot, and apply its effects. Raises `InputError`.

    Inside the block, sampling gives the artist's own animation.
    """
    background.wait()
    with reading(scene, _repaired(scene), set()) as reader:
        kept = _kept[-1] if _kept and not any(map(is_baked, scene.objects)) else []
        if not kept:
            solver = file_falls.solver(scene)
            with kicks_off(scene):
                kept.append((*solve(reader.records(), solver, reader.read), solver.used, reader.reads))
        solution, dispatcher, used, reader.reads = kept[0]
        plan, pose_tracks = apply(scene, reader, solution, used)
        yield SolvedShot(plan, dispatcher, pose_tracks)


@contextmanager
def dry_run(scene: Scene, scenario: Scenario) -> Iterator[EventDispatcher]:
    """Solve the scene with this scenario in place of its own, and apply nothing."""
    with reading(scene, scenario, set()) as reader, kicks_off(scene):
        yield solve(reader.records(), file_falls.solver(scene), reader.read)[1]


def read_shot(scene: Scene, *, is_repaired: bool = False) -> tuple[SceneRecords, set[int]]:
    """Repair and read the shot. Return its records, and the `session_uid` of all that they depend on."""
    scenario = data.read_scene(scene) if is_repaired else _repaired(scene)
    with reading(scene, scenario, set()) as reader, kicks_off(scene):
        return reader.records(), reader.reads


def repair(scene: Scene) -> None:
    migrate(scene)
    data.adopt_locks(scene)
    repair_scene(scene)


def _repaired(scene: Scene) -> Scenario:
    repair(scene)
    return data.read_scene(scene)


def apply(
    scene: Scene, reader: BlenderReader, solution: Solution, used: list[SavedResult]
) -> tuple[Plan, dict[Object, PoseTrack]]:
    """Write the effects to the scene. Return the plan, and the pose tracks with those of the debris."""
    file_falls.keep(scene, used, {name for name, item in reader.owners.items() if is_baked(item)})
    store(scene, solution.recordings)
    note_directions(scene, solution.history)
    pose_tracks = {reader.find(item): track for item, track in solution.pose_tracks.items()}
    warnings = list(solution.warnings)
    # What a newer release has set up is not read, so its effects would be removed as unused.
    if not any(map(data.is_newer, (scene, *scene.objects))):
        debris, more = apply_effects(scene, reader, solution)
        pose_tracks, warnings = pose_tracks | debris, warnings + more
    history, unique = solution.history, tuple(dict.fromkeys([*_scene_warnings(scene), *warnings]))
    plan = Plan(history.scenario, history, unique, frozenset(reader.reads), solution.falls, solution.directed)
    return plan, pose_tracks


def _scene_warnings(scene: Scene) -> list[str]:
    return [*data.notices(scene), *cautions(scene), *floor_warnings(scene), *environment_warnings(scene)]

"""Checks that a scene can be used for a batch, and packs what the workers need."""

import secrets
import tempfile
from pathlib import Path

import bpy
from bpy.types import Object, Scene

from ... import __version__
from ...core.batch.variation import draw, find_original
from ...core.errors import InputError
from ...core.model.export import Export
from ...core.model.vary import Vary
from ...core.rules import Clock
from .. import data
from ..blender.generated import is_baked
from ..blender.progress import stoppable
from ..export.model import read_model
from ..headless.load_characters import blaming
from ..headless.sheet.movie import check_encoder
from ..io.blend_files import save_copy
from ..playback.plan import planned
from ..playback.session import working
from ..rig.ragdoll import has_ragdoll
from .fingerprint import scene_fingerprint
from .messages import Task, pack_shot
from .order import Order


def versions() -> str:
    return f"Deadweight {__version__} with Blender {bpy.app.version_string}"


@stoppable()
def prepare(scene: Scene, vary: Vary, export: Export, *, sheet: bool = True, movie: bool = False) -> Order:
    """Check the scene and draw the variations. The scene is not changed."""
    if movie:
        check_encoder()
    objects = data.owners(scene)
    if baked := [item.name for item in objects.values() if is_baked(item)]:
        raise InputError(f"{baked[0]!r} plays a bake. Press Back to Live first.")
    with working(scene):
        with planned(scene) as solved:
            plan = solved.plan
            scenario = plan.scenario
            original = find_original(scenario, plan.history, vary.target)
            armature = objects[original.hit.target]
            _check(vary, armature, plan.history.clock)
        model = read_model(scene, armature, export)
    with tempfile.TemporaryDirectory() as folder:
        save_copy(Path(folder, "shot.blend"))
        shot = pack_shot(Path(folder, "shot.blend"), model.keyer)
    # A .blend is never saved twice with the same bytes, so the file itself cannot be compared.
    fingerprint = scene_fingerprint(scene)
    variations = [draw(original, vary, scenario.seed, number + 1) for number in range(vary.count)]
    place = secrets.token_hex(8), versions(), scene.name
    outputs = export.trim, sheet, movie
    tasks = [
        Task(*place, each.hit, each.frame, original.replaces, each.preset, each.behavior, *outputs)
        for each in variations
    ]
    warnings = []
    if vary.count > 1 and len({(each.hit, each.preset, each.behavior) for each in variations}) == 1:
        warnings.append("Nothing is varied, so all clips are the same. Give vary a range or some choices.")
    elif (vary.heading or vary.elevation or vary.hitbox) and not any(each.hit.impulse for each in variations):
        warnings.append("The hit has no impulse, so its part and direction change nothing. Give it one.")
    if vary.steps and not any("stagger" in each.behavior.names for each in variations):
        warnings.append("No clip staggers, so vary.steps changes nothing. Turn the stagger behavior on.")
    clips = tuple(zip(variations, tasks, strict=True))
    fps = plan.history.clock.fps
    return Order(original.hit.target, fps, scenario.seed, shot, fingerprint, model, clips, tuple(warnings))


def _check(vary: Vary, armature: Object, clock: Clock) -> None:
    if not has_ragdoll(armature):
        raise InputError(f"{armature.name!r} has no ragdoll. Tag its hitboxes and generate one.")
    hitboxes = data.read_hitboxes(armature)
    with blaming("vary"):
        for name in vary.hitbox:
            data.hitbox_bone(armature, name, hitboxes)
    first = max(clock.first_frame, clock.start_frame)
    if vary.frame and not first <= vary.frame[0] <= vary.frame[1] <= clock.last_frame:
        raise InputError(
            f"vary.frame: {list(vary.frame)} is outside the shot. Keep it from {first} to {clock.last_frame}."
        )

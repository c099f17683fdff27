"""The one step that a scene from another release goes through, before anything is solved in it.

No other module knows how an earlier release stored anything.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ... import __version__
from ...core.math.vectors import Array
from ...core.model import Event, LockFall
from ...core.posing.pose_track import PoseTrack
from ...core.saved.locked_motion import Recording, read_recording
from ...core.saved.recorded import RecordedMotion, box_corners, read_motion
from ...core.saved.skeleton import RecordedSkeleton
from ...core.saved.storage import unpack_arrays
from ...core.shot.units import scaled_world
from .. import data
from ..animation.bake_edits import MARK, bake_record, is_edited, played_bakes
from ..animation.channels import parent_indices, rest_matrices
from ..animation.proxy import proxies_off
from ..animation.proxy_constraints import WEIGHT_PATH
from ..animation.sampling import sample_bones, sample_objects
from ..blender.clock import first_frame, last_frame
from ..blender.compat import active_fcurves, fcurves, played_fcurves
from ..blender.generated import built, is_baked, proxy_of, with_built
from ..blender.meshes import mesh_points
from ..blender.units import unit_around, unit_length
from ..effects.effect_objects import KEY, PART
from ..rig.figure import edited_skins

SAVED_FALLS = "deadweight_falls"


def is_from_another_release(scene: Scene) -> bool:
    if not data.stored_version(scene):
        return bool(scene.get(SAVED_FALLS))
    return not data.is_newer(scene) and data.scene_data(scene).release != __version__


def migrate(scene: Scene) -> None:
    """Bring the scene and its objects up to date. This is cheap where they are."""
    if data.is_newer(scene):
        return
    for item in scene.objects:
        if 0 < data.stored_version(item) < data.FORMAT_VERSION:
            data.prepare_write(item)
        if is_baked(item) and not item.library:
            _mark_bake(item)
    if is_from_another_release(scene):
        edited_skins(data.owners(scene).values())  # which notes each skin as it is now
        _record(scene)
    for event in data.scene_data(scene).events if data.has_data(scene) else ():
        if event.type == LockFall.type and event.details.motion and not read_recording(event.details.motion):
            event.details.motion = _with_skeleton(event.details.motion, event.target) or event.details.motion


def _with_skeleton(text: str, armature: Object | None) -> str | None:
    """A lock of release 0.2.0, which may also come in a scenario, knew only the names of its bones."""
    if armature is None or (now := _skeleton(armature)) is None:
        return None

    def convert(old: dict[str, Any]) -> str:
        names, before = now.names.tolist(), old["bone_names"].tolist()
        # A renamed bone keeps its place among the others, as long as none was added or deleted.
        is_renamed = [len(names) == len(before) and name not in names for name in before]
        bones = [
            i if is_renamed[i] else names.index(name) if name in names else -1
            for i, name in enumerate(before)
        ]
        columns = [column for column, bone in enumerate(bones) if bone >= 0]
        kept = [bones[column] for column in columns]
        parents = [kept.index(now.parents[bone]) if now.parents[bone] in kept else -1 for bone in kept]
        unit, movements = unit_around(armature), old["movements"].copy()
        movements[..., :3, 3] *= unit
        lead_in = scaled_world(old["lead_in"][:, columns], unit)
        skeleton = RecordedSkeleton(now.names[kept], np.array(parents), now.rest[kept])
        return Recording(skeleton, lead_in, movements, old["groups"][columns]).as_text() if kept else ""

    return unpack_arrays(text, convert)


def _mark_bake(item: Object) -> None:
    """Release 0.1.0 did not mark its bakes, so their duplicates are known by name."""
    record, baked = bake_record(item), built(item).baked
    if "mark" in record or baked is None:
        return
    for action in bpy.data.actions:
        if _base_name(action) == _base_name(baked) and action != built(item).source and not action.get(MARK):
            action[MARK] = _base_name(baked)
    built(item).before_bake = json.dumps(record | {"mark": _base_name(baked)})


def _base_name(block: Any) -> str:
    return re.sub(r"\.\d{3,}$", "", block.name)


def _record(scene: Scene) -> None:
    """Keep what the proxies and bakes show. The other release's solved jobs are of no use to this one."""
    frames = range(first_frame(scene), last_frame(scene) + 2)
    with proxies_off(scene.objects):
        motions = list(_motions(scene, frames))
    data.prepare_write(scene)
    stored = data.scene_data(scene)
    stored.recordings.clear()
    for item, motion in motions:
        entry = stored.recordings.add()
        entry.motion = motion.as_text() if motion else ""
        if item.get(KEY):  # Debris may be made again, so it is known by what it is a copy of.
            entry.debris = f"{item[KEY]}\n{item.get(PART, '')}"
        else:
            entry.object = item
    stored.release = __version__
    scene.pop(SAVED_FALLS, None)


def _motions(scene: Scene, frames: range) -> Iterator[tuple[Object, RecordedMotion | None]]:
    """The motion is None where the file no longer shows the fall, as with a bake that was edited by hand."""
    for item in with_built(scene.objects):
        if item.library or data.is_newer(item):
            continue
        if (is_baked(item) and (is_edited(item) or not played_bakes(item))) or _shows_other_events(
            scene, item
        ):
            yield item, None
        elif track := (_baked_track if is_baked(item) else _proxy_track)(scene, item, frames):
            shot = range(min(frames.start, int(track.frames[0])), max(frames.stop, int(track.frames[-1]) + 1))
            track = replace(track, matrices=scaled_world(track.matrices, unit_length(scene)))
            yield item, RecordedMotion.of(track, shot, _corners(item), _skeleton(item))


def _shows_other_events(scene: Scene, item: Object) -> bool:
    """An object in several scenes was saved with the fall of the open one, or else of the last."""

    def events(holder: Scene) -> list[Event]:
        stored = data.scene_data(holder).events if data.has_data(holder) else ()
        return [data.read_event(each, {item: "it"}) for each in stored if each.enabled and each.type]

    shown = bpy.context.scene if bpy.context.scene in item.users_scene else item.users_scene[-1]
    return shown != scene and events(shown) != events(scene)


def _baked_track(scene: Scene, item: Object, shot: range) -> PoseTrack:
    """The range may have been trimmed since the bake was made."""
    ends = [
        round(end) for action in played_bakes(item) for each in fcurves(action) for end in each.range()[:]
    ]
    frames = range(min([shot.start, *ends]), max([shot.stop, *ends]))
    poses = sample_bones(scene, item, frames) if item.pose else sample_objects(scene, [item], frames)
    return PoseTrack(np.array(frames), poses, _cuts(played_fcurves(item)), open_ended=True)


def _proxy_track(scene: Scene, item: Object, shot: range) -> PoseTrack | None:
    proxy = proxy_of(item)
    curves = active_fcurves(proxy) if proxy else []
    weight = next((curve for curve in curves if curve.data_path == WEIGHT_PATH), None)
    if proxy is None or weight is None:
        return None
    first, last = round(weight.range()[0]), round(max(curve.range()[1] for curve in curves))
    frames = [frame for frame in range(first, max(last + 1, shot.stop)) if weight.evaluate(frame) > 0.5]
    if item.pose:
        order = [proxy.pose.bones.find(name) for name in item.pose.bones.keys()]  # noqa: SIM118
        if min(order) < 0:  # The rig was edited without the add-on, or in its library.
            return None
        poses = sample_objects(scene, [item], frames) @ sample_bones(scene, proxy, frames)[:, order]
    else:
        poses = sample_objects(scene, [proxy], frames)
    return PoseTrack(np.array(frames), poses, _cuts(curves), weight.keyframe_points[-1].co.y > 0.5)


def _cuts(curves: list[Any]) -> tuple[int, ...]:
    """A key that holds its value is the last before a jump."""
    moving = (curve for curve in curves if curve.data_path.endswith("location") and curve.array_index < 2)
    keys = (key for curve in moving for key in curve.keyframe_points[:-1])
    return tuple(sorted({int(key.co.x) + 1 for key in keys if key.interpolation == "CONSTANT"}))


def _corners(item: Object) -> Array:
    """A character's are filled in from its ragdoll later."""
    mesh: Any = item.data
    points = mesh_points(mesh) if item.type == "MESH" and mesh.vertices else np.zeros((1, 3))
    return box_corners(points)[None]


def _skeleton(item: Object) -> RecordedSkeleton | None:
    if not item.pose:
        return None
    return RecordedSkeleton(
        np.array(item.pose.bones.keys()), np.array(parent_indices(item)), rest_matrices(item)
    )


def forget_edited(scene: Scene) -> None:
    """As a file opens, remove the episodes that edits had replaced when it was saved."""
    entries = data.scene_data(scene).recordings if data.has_data(scene) and not data.is_newer(scene) else ()
    for index, entry in reversed(list(enumerate(entries))):
        if not entry.edited:
            continue
        motion, edited = read_motion(entry.motion), json.loads(entry.edited)
        if motion and (kept := [each for each in motion.episodes if each.first not in edited]):
            entry.motion, entry.edited = replace(motion, episodes=kept).as_text(), ""
        else:
            entries.remove(index)

"""Repairs the set-up after the artist's edits, and warns about what cannot be repaired."""

from collections.abc import Iterator

from bpy.types import Object, Scene

from .. import data
from ..animation import pose_actions
from ..animation.bake_edits import bake_record, is_edited, played_bakes
from ..animation.proxy import detach
from ..animation.proxy_constraints import our_drivers, resolved
from ..animation.stash import hold_source
from ..blender.artist_data import RETIRED, dependents
from ..blender.generated import Role, built, is_baked, proxy_of, role, with_built
from ..effects import override_keys
from ..rig.figure import doubt_warnings, edited_skins
from ..rig.floor import repair_floors
from ..rig.hit_anchors import follow_targets
from ..rig.mounts import show_bodies
from ..rig.ragdoll import generate_ragdoll, has_ragdoll, is_current, remove_objects, remove_ragdoll
from .travelling import follow_hits


def repair_scene(scene: Scene) -> None:
    """Make every ragdoll match its rig and skin again, and clear away what deleted characters have left."""
    if data.is_newer(scene):
        return
    for item in scene.objects:
        if item.override_library and not item.library:
            data.keep_on_override(item)  # in case its library is reloaded
            override_keys.remove(item)
            _mute_drivers_again(item)
    parts = [item for item in scene.objects if role(item) in (Role.BODY, Role.JOINT) and not item.library]
    placed = {holder for holder in {item.parent for item in parts} if holder and holder.users_collection}
    remove_objects([item for item in parts if item.parent not in placed or item.get(RETIRED)])
    # An undo takes away a proxy that no step has recorded, but not the constraints that followed it.
    detach(*(item for item in with_built(scene.objects) if _has_lost_its_proxy(item)))
    _leave_world(scene)
    repair_floors(scene)
    data.follow_renamed_bones(scene)
    for event in data.scene_data(scene).events if data.has_data(scene) else ():
        if event.type == "pose" and event.details.action and event.target:
            pose_actions.follow_renamed_bones(event.details.action, event.target)
    reskinned = edited_skins(data.owners(scene).values())
    for name, armature in data.owners(scene).items():
        if has_ragdoll(armature) and not armature.library:
            character = data.read_character(armature, name)
            if not character.hitboxes:
                remove_ragdoll(armature)
            elif armature in reskinned or not is_current(armature, character):
                _regenerate(scene, armature)
    follow_hits(scene)
    follow_targets(scene)
    for item in filter(is_baked, with_built(scene.objects)):
        hold_source(item)
    for item in filter(_has_left_its_bake, with_built(scene.objects)):
        _release_switches(item)


def _regenerate(scene: Scene, armature: Object) -> None:
    """A duplicate gets a ragdoll of its own here, which is hidden like any new one."""
    shared = built(armature).collection
    if generate_ragdoll(scene, armature) != shared:
        _hide_bodies(scene, armature)


def _hide_bodies(scene: Scene, armature: Object) -> None:
    for view_layer in scene.view_layers:
        show_bodies(view_layer, armature, shown=False)


def _leave_world(scene: Scene) -> None:
    """Take our bodies and joints out of the artist's rigid body world.

    Appending puts them there, and shows them too. Removing that world would then delete their settings.
    """
    world = scene.rigidbody_world
    if world is None:
        return
    appended = set()
    for members in (world.constraints, world.collection):
        for item in list(members.objects) if members and not members.library else ():
            if role(item) in (Role.BODY, Role.JOINT) and len(item.users_collection) > 1:
                members.objects.unlink(item)
                appended.add(item.parent)
    for armature in filter(None, appended):
        _hide_bodies(scene, armature)


def _has_lost_its_proxy(item: Object) -> bool:
    return not (proxy_of(item) or item.library or data.is_newer(item)) and bool(our_drivers(item))


def _has_left_its_bake(item: Object) -> bool:
    return is_baked(item) and not item.library and not played_bakes(item)


def _mute_drivers_again(item: Object) -> None:
    """Blender does not save that a bake has muted the drivers of a library override."""
    for path, index, _ in bake_record(item).get("drivers", ()) if played_bakes(item) else ():
        if (curve := item.animation_data.drivers.find(path, index=index)) and not curve.mute:
            curve.mute = True


def _release_switches(item: Object) -> None:
    """Unmute the constraints that the bake's keys muted, now that another action plays."""
    for path in bake_record(item)["switches"]:
        owner, _, name = path.rpartition(".")
        if (holder := resolved(item, owner)) and getattr(holder, name):
            setattr(holder, name, False)


def cautions(scene: Scene) -> Iterator[str]:
    """Yield a warning for each reason that the scene may not show what the artist expects."""
    for item, names in dependents([item for item in scene.objects if item.get(RETIRED)]).items():
        yield (
            f"{item.name} is no longer part of the shot and is not updated. It is kept because "
            f"{names[0]} uses it, and is removed once nothing does."
        )
    yield from doubt_warnings(data.owners(scene).values())
    targets = _targets(scene)
    for item in data.owners(scene).values():
        if _has_left_its_bake(item):
            yield f"{item.name} is baked but plays another action, so it does not fall. Press Back to Live."
        if is_edited(item):
            yield (
                f"{item.name} plays a bake that was edited by hand, so baking keeps it. "
                "To bake it again, press Replace Edited Bakes."
            )
        if item.library and item in targets:
            yield (
                f"{item.name} is linked from another file, so this scene's events cannot move it. "
                "Make a library override of it."
            )
        if item.type == "ARMATURE" and item.data.pose_position == "REST":
            yield f"{item.name} is shown in its Rest Position, so it does not fall. Choose Pose Position."
        for other in item.users_scene if item in targets and not item.library else ():
            if other != scene:
                yield (
                    f"{item.name} is also in the scene {other.name!r}, and shows the events of the scene "
                    "last looked at. To render both at once or to bake, give each scene a full copy."
                )


def _targets(scene: Scene) -> set[Object]:
    events = data.scene_data(scene).events if data.has_data(scene) else ()
    return {event.target for event in events if event.enabled}

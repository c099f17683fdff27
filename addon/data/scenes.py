"""Reads and writes a scene's events and settings, and converts the whole scene to a scenario."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.errors import InputError, suggest
from ...core.model import (
    EVENT_TYPES,
    Character,
    Event,
    Grab,
    Hit,
    Owner,
    OwnerEvent,
    Prop,
    ReachFor,
    ReleaseGrab,
    Scenario,
)
from ...core.model.grabs import Drop
from ...core.names import matching_name
from ...core.scenario import check_scenario, resolve_hitbox
from ..blender import undo
from ..blender.clock import first_frame, last_frame
from .convert import check_pointers, from_stored, read_fields, write_fields
from .groups import EventData, hitbox_data, scene_data
from .objects import hitbox_bone, is_owner, owners, read_hitboxes, read_owner
from .versions import has_data, is_newer, newer_message, prepare_write, touch

CARRIED = "deadweight_locked_events"  # see `appended_locks`


def read_scene(scene: Scene) -> Scenario:
    """The scene as a checked scenario. Raises `InputError`. See `notices` for what it leaves out."""
    objects = owners(scene)
    records = {name: read_owner(obj, name) for name, obj in objects.items()}
    names = {obj: name for name, obj in objects.items()}
    events = (
        _aimed(read_event(data, names), records, objects)
        for data in enabled_events(scene)
        if (not data.has_target or data.target in names) and not is_incomplete(data)
    )
    scenario = Scenario(
        fps=scene.render.fps / from_stored(scene.render.fps_base),
        frames=(first_frame(scene), last_frame(scene)),
        characters=tuple(record for record in records.values() if isinstance(record, Character)),
        props=tuple(record for record in records.values() if isinstance(record, Prop)),
        events=tuple(events),
        **(read_fields(scene_data(scene)) if _is_readable(scene) else {}),
    )
    # An artist who trims the range to render a part still wants the hits that came before it.
    earliest = min((event.frame for event in scenario.events if event.frame is not None), default=None)
    if scenario.start_frame is None and earliest is not None and earliest < first_frame(scene):
        scenario = replace(scenario, start_frame=earliest)
    check_scenario(scenario)
    return scenario


def notices(scene: Scene) -> list[str]:
    """Warnings about what `read_scene` leaves out: newer data, and events that have lost their target."""
    found = [newer_message(holder) for holder in (scene, *scene.objects) if is_newer(holder)]
    targets = set(owners(scene).values())
    for data in enabled_events(scene):
        when = f"at {data.time:g} s" if data.use_time else f"on frame {data.frame}"
        if data.type == "pose" and is_incomplete(data):
            found.append(
                f"The pose event {when} is skipped, because it has no action. Choose one, or remove it."
            )
        elif is_incomplete(data):
            found.append(
                f"The {data.type} event {when} is skipped, because no object of this scene holds the part. "
                f"Choose one under {'Held By' if data.type == Grab.type else 'Object'}, or remove the event."
            )
        elif data.has_target and data.target not in targets:
            found.append(
                f"The {data.type} event {when} is skipped, because its target is not a character or prop "
                "of this scene. Choose a target, or remove the event."
            )
    return found


def read_event(data: EventData, names: Mapping[Object, str]) -> Event:
    """One stored event, unchecked. `names` gives each owner's name."""
    values = read_fields(data.details)
    values["time"] = read_fields(data)["time"]
    values["frame"] = None if data.use_time else data.frame
    if data.has_target:
        values["target"] = names.get(data.target, "")
    return EVENT_TYPES[data.type](**values)


def write_scene(scene: Scene, scenario: Scenario) -> None:
    """Store the scenario's events and scene-wide settings. Its owners must be written first."""
    check_pointers(scenario)
    write_events(scene, scenario.events)
    write_fields(scene_data(scene), vars(scenario))


def write_events(scene: Scene, events: Iterable[Event]) -> None:
    """Replace the scene's events. On an `InputError` the old ones stay."""
    objects = owners(scene)
    aimed = [(event, _target(event, objects)) for event in events]
    prepare_write(scene)
    drop_packed_locks(scene)
    scene_data(scene).events.clear()
    touch()
    for event, target in aimed:
        _append(scene, event, target)


def drop_packed_locks(scene: Scene) -> None:
    for item in (each for each in scene.objects if each.get(CARRIED) and not each.library):
        del item[CARRIED]


def add_event(scene: Scene, event: Event) -> EventData:
    """Add an event at the end of the list, and make it the active one."""
    target = _target(event, owners(scene))
    prepare_write(scene)
    scene_data(scene).events_index = len(scene_data(scene).events)
    return _append(scene, event, target)


def remove_event(scene: Scene, index: int) -> None:
    prepare_write(scene)
    data = scene_data(scene)
    data.events.remove(index)
    data.events_index = min(data.events_index, len(data.events) - 1)
    touch()


def is_incomplete(data: EventData) -> bool:
    """An object that the artist deletes stays in the file for as long as an event points at it."""
    if data.type == "pose":
        return data.details.action is None
    return data.type in (Drop.type, Grab.type, ReachFor.type) and (
        data.details.object is None or not data.details.object.users_collection
    )


def _is_readable(scene: Scene) -> bool:
    return has_data(scene) and not is_newer(scene)


def enabled_events(scene: Scene) -> list[Any]:
    # An event type of a later release reads as an empty identifier.
    return (
        [data for data in scene_data(scene).events if data.enabled and data.type]
        if _is_readable(scene)
        else []
    )


def droppable(armature: Object, character: Character) -> tuple[str, ...]:
    """The names of the objects that the character lets go of, at death or at an event."""
    events = (
        each for scene in armature.users_scene for each in enabled_events(scene) if each.type == Drop.type
    )
    named = (each.details.object.name for each in events if each.target == armature and each.details.object)
    return tuple(dict.fromkeys([*character.ragdoll.drop, *named]))


def _aimed(event: Event, records: Mapping[str, Owner], objects: Mapping[str, Object]) -> Event:
    """Check a hit's hitbox against the rig, which the rules cannot see."""
    if isinstance(event, Grab):
        event = replace(event, bone=holding_bone(bpy.data.objects[event.object], event.bone))
    if not isinstance(event, Hit | Grab | ReleaseGrab | ReachFor) or not event.hitbox:
        return event
    owner = records[event.target]
    if not isinstance(owner, Character) or not owner.hitboxes or resolve_hitbox(event.hitbox, owner.hitboxes):
        return event
    return replace(event, hitbox=hitbox_bone(objects[event.target], event.hitbox, owner.hitboxes))


def holding_bone(holder: Object, name: str) -> str:
    """The bone that a grab means by a bone's or a body part's name."""
    if holder.pose is None or (not name and not is_owner(holder)):
        if name:
            raise InputError(f"bone: {holder.name!r} has no bones. Leave the grab's bone empty.")
        return ""
    if not name:
        raise InputError(f"bone: say which part of {holder.name!r} holds on in the grab, such as hand.R.")
    name = matching_name(name, holder.pose.bones.keys())
    return name if name in holder.pose.bones else hitbox_bone(holder, name, read_hitboxes(holder))


def _target(event: Event, objects: Mapping[str, Object]) -> Object | None:
    check_pointers(event)
    for key, problem in event.faults():
        raise InputError(f"{event.type}.{key}: {problem}")
    if not isinstance(event, OwnerEvent):
        return None
    name = matching_name(event.target, objects)
    if name not in objects:
        raise InputError(
            f"target: there is no character or prop {event.target!r}. {suggest(event.target, objects)}"
        )
    return objects[name]


def _append(scene: Scene, event: Event, target: Object | None) -> EventData:
    data: EventData = scene_data(scene).events.add()
    data.previous_type = data.type = event.type
    data.target = target
    if event.frame is not None:
        data.frame = event.frame
    write_fields(data, {"time": event.time})
    write_fields(data.details, vars(event))
    return data


def _hits_on(armature: Object) -> Iterator[Any]:
    for scene in bpy.data.scenes:
        if has_data(scene) and not is_newer(scene) and not scene.library:
            for event in scene_data(scene).events:
                if event.type and event.target == armature and getattr(event.details, "hitbox", ""):
                    yield event.details


def follow_renamed_bones(scene: Scene) -> None:
    """Events name their hitbox in text, which Blender does not rename along with the bone."""
    for armature in owners(scene).values():
        if armature.type != "ARMATURE" or armature.library:
            continue
        hits = list(_hits_on(armature))
        marked = {bone.name: hitbox_data(bone) for bone in armature.pose.bones if has_data(bone)}
        # A duplicated bone carries its original's note, and a body part keeps its name whatever the bone's.
        taken = {name for name, each in marked.items() if each.known_as == name}
        taken |= {each.part for each in marked.values() if each.enabled}
        renamed = {each.known_as: name for name, each in marked.items() if each.known_as not in taken}
        for hit in hits:
            if renamed.get(hit.hitbox, hit.hitbox) != hit.hitbox:
                undo.assign(hit, "hitbox", renamed[hit.hitbox])
        named = {hit.hitbox for hit in hits}
        for bone in armature.pose.bones:
            if (bone.name in marked or bone.name in named) and hitbox_data(bone).known_as != bone.name:
                hitbox_data(bone).known_as = bone.name

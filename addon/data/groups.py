"""The properties on objects, pose bones and scenes, and typed ways to reach them."""

from collections.abc import Iterable
from typing import Any, cast

import bpy
from bpy.types import Object, PoseBone, Scene

from ...core.model import EVENT_TYPES, HEALTH, Attribute, Auto, Character, Hitbox, OwnerEvent, Scenario
from ...core.model.declare import OWNER_TABLES, Refers, declared, summary, title
from ...core.performance.key_poses import offered_performances
from .convert import read_fields, write_fields
from .generate import Generator, Group, collection, common, edited, enum_number, props, stored_settings
from .versions import has_data, stop_watching_reloads, stored_version, watch_reloads


class AttributeData(Group):
    """Adds `form`, one menu in place of the check boxes of `rate`, `interval` and `amount`."""

    def _get_form(self) -> int:
        return int(self.use_interval or self.use_amount)

    def _set_form(self, stepped: int) -> None:
        self.use_rate = not stepped
        self.use_interval = self.use_amount = bool(stepped)

    form: props.EnumProperty(
        name="Form",
        description="Whether the automatic update is smooth or comes in steps",
        items=[
            ("continuous", "Continuous", "Move smoothly, at a rate per second", 0),
            ("stepped", "Stepped", "Move by an amount after each interval", 1),
        ],
        options=set(),
        get=_get_form,
        set=_set_form,
    )

    def on_edit(self: Any, name: str) -> None:
        if name == "auto" and self.auto != Auto.NONE and not (self.use_rate or self._get_form()):
            self.use_rate = True


class HitboxData(Group):
    """`enabled`, `known_as`, and the settings of `Hitbox`."""

    def on_edit(self: Any, name: str) -> None:
        if name == "enabled" and not self.known_as:
            bones = self.id_data.pose.bones
            self.known_as = next(bone.name for bone in bones if has_data(bone) and hitbox_data(bone) == self)


class OwnerData(Group):
    """`enabled`, `version`, and the stored settings of `Character`. A prop ignores `ragdoll`."""

    def on_edit(self: Any, name: str) -> None:
        if name == "enabled" and self.enabled and not self.name:
            self.name = self.id_data.name
            if not self.attributes:
                self.attributes.add().name = HEALTH

    def offered_names(self, _asker: Group, refers: Refers) -> Iterable[str]:
        if refers is Refers.HITBOX:
            return [hitbox_data(bone).part or bone.name for bone in hitbox_bones(cast(Object, self.id_data))]
        if refers is Refers.PERFORMANCE:
            auto, *built_in = offered_performances()
            return [auto, *(clip.name for clip in self.performance.clips), *built_in]
        return getattr(self, OWNER_TABLES[refers]).keys()


class EventData(Group):
    """`enabled`, `type`, `target`, `frame`, `use_time` and `time`. The rest is in `details`."""

    @property
    def details(self) -> Group:
        return getattr(self, self.type)

    @property
    def has_target(self) -> bool:
        return issubclass(EVENT_TYPES[self.type], OwnerEvent)

    def on_edit(self: Any, name: str) -> None:
        if name == "frame" and self.use_time:
            self.use_time = False
        if name == "type":
            # A hit that is turned into a kill keeps its aim.
            before = getattr(self, self.previous_type, self.details)
            shared = [setting for setting in self.details.settings if setting in before.settings]
            write_fields(self.details, read_fields(before, shared))
            self.previous_type = self.type


class SceneData(Group):
    """`version`, `release`, `recordings`, `events`, and the stored settings of `Scenario`."""

    def offered_names(self, asker: Group, refers: Refers) -> Iterable[str]:
        path = asker.path_from_id()
        if not path.startswith("deadweight.events["):
            return ()
        target = self.id_data.path_resolve(path[: path.index("]") + 1]).target
        return owner_data(target).offered_names(asker, refers) if target and stored_version(target) else ()


def owner_data(obj: Object) -> OwnerData:
    return cast(Any, obj).deadweight


def hitbox_data(bone: PoseBone) -> HitboxData:
    return cast(Any, bone).deadweight


def scene_data(scene: Scene) -> SceneData:
    return cast(Any, scene).deadweight


def is_hitbox(bone: PoseBone) -> bool:
    return has_data(bone) and hitbox_data(bone).enabled


def hitbox_bones(obj: Object) -> list[PoseBone]:
    return [bone for bone in obj.pose.bones if is_hitbox(bone)] if obj.pose else []


def _switch(label: str, description: str, default: bool = False) -> dict[str, Any]:
    return {
        "enabled": props.BoolProperty(default=default, update=edited("enabled"), **common(label, description))
    }


def _version() -> dict[str, Any]:
    return {"version": props.IntProperty(**common("Version", "The format of the stored data", hidden=True))}


def _recordings(generator: Generator) -> dict[str, Any]:
    """The release that solved a scene's falls, and the motion that is kept from other releases."""

    def text(label: str, description: str) -> Any:
        return props.StringProperty(**common(label, description, hidden=True))

    fields = {
        "object": props.PointerProperty(type=Object, **common("Object", "What moves", hidden=True)),
        "debris": text("Debris", "The piece of debris that moves"),
        "motion": text("Motion", "Its poses, and the inputs that they were made from"),
        "edited": text("Edited", "The first frames of the episodes that edits have replaced, as JSON"),
    }
    entry, about = generator.group("recording", (), Group, fields), "Motion that another release solved"
    return {
        "release": text("Release", "The release of Deadweight that solved the falls"),
        "recordings": props.CollectionProperty(type=entry, **common("Recordings", about, hidden=True)),
    }


def _event_group(generator: Generator) -> Any:
    header = {setting.name: setting for setting in declared(OwnerEvent)}
    types = [(name, title(name), summary(event), enum_number(name)) for name, event in EVENT_TYPES.items()]
    extra = _switch("Enabled", "Let this event happen", default=True) | {
        "type": props.EnumProperty(
            items=types, default="damage", update=edited("type"), **common("Type", "What happens")
        ),
        "previous_type": props.StringProperty(
            default="damage", **common("Previous Type", "The type before the last edit", hidden=True)
        ),
        "frame": props.IntProperty(
            default=1, update=edited("frame"), **common("Frame", header["frame"].description)
        ),
    }
    for name, event in EVENT_TYPES.items():
        details = generator.group(f"event_{name}", stored_settings(event, without=header))
        extra[name] = props.PointerProperty(type=details, **common(title(name), summary(event)))
    return generator.group("event", (header["time"], header["target"]), EventData, extra)


_classes: list[Any] = []
_HOLDERS: tuple[Any, ...] = (Object, PoseBone, Scene)


def register() -> None:
    generator = Generator({Attribute: AttributeData})
    owner = _switch("Enabled", "Give this object attributes and health") | _version()
    hitbox = _switch("Hitbox", "This bone can be hit, and is a body of the ragdoll") | {
        "known_as": props.StringProperty(**common("Known As", "The name that events call it by", hidden=True))
    }
    scene = collection("events", _event_group(generator), "Events", "What happens, and when") | _version()
    scene |= _recordings(generator)
    roots = (
        generator.group("owner", stored_settings(Character), OwnerData, owner),
        generator.group("hitbox", stored_settings(Hitbox), HitboxData, hitbox),
        generator.group("scene", stored_settings(Scenario), SceneData, scene),
    )
    for group in generator.classes:
        bpy.utils.register_class(group)
        _classes.append(group)
    for holder, group in zip(_HOLDERS, roots, strict=True):
        holder.deadweight = props.PointerProperty(type=group, **common("Deadweight", "Deadweight's settings"))
    watch_reloads()


def unregister() -> None:
    stop_watching_reloads()
    for holder in _HOLDERS:
        del holder.deadweight
    while _classes:
        bpy.utils.unregister_class(_classes.pop())

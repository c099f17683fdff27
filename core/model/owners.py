"""Settings of characters and props, which are both called owners because they own attributes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from .activities import Activity, Modifier
from .attributes import HEALTH, Attribute
from .behavior import Behavior, Impacts
from .declare import REQUIRED, Record, Refers, Unit, Vector, setting
from .effects import Feedback
from .finishing import Finishing
from .health import Health, Respawn
from .muscles import Muscles
from .performance import PerformanceSettings
from .ragdoll import Hitbox, Ragdoll
from .states import State, changes, overridden


class Owner(Record):
    """What characters and props share."""

    name: str = setting(REQUIRED, "The name that events and reports use. It also seeds its random choices")
    file: Path | None = setting(None, "A glb, gltf, vrm, fbx, bvh or blend file to import", stored=False)
    object: str = setting("", "An object in the scene file", refers=Refers.OBJECT, stored=False)
    location: Vector = setting((0.0, 0.0, 0.0), "Moves it as a whole", unit=Unit.METRES, stored=False)
    rotation: Vector = setting(
        (0.0, 0.0, 0.0), "Turns it as a whole about the origin", unit=Unit.DEGREES, stored=False
    )
    scale: float = setting(1.0, "Scales it as a whole about the origin", positive=True, stored=False)
    attributes: Mapping[str, Attribute] = setting(
        {HEALTH: Attribute()}, "Values by name. Health is there unless it is redefined"
    )
    health: Health = setting(Health(), "How it takes damage and dies")
    respawn: Respawn = setting(Respawn(enabled=False), "Whether and how it respawns after each death")
    feedback: Feedback = setting(Feedback(), "Sounds, numbers and hit effects", advanced=True)
    modifiers: Mapping[str, Modifier] = setting({}, "Modifiers by name", advanced=True)
    activities: Mapping[str, Activity] = setting({}, "Activities by name", advanced=True)
    states: Mapping[str, State] = setting({}, "States by name", advanced=True)

    @property
    def templates(self) -> set[str]:
        """The objects that are copied as its debris or hit effect, in any state."""
        healths = [self.health, *(self.in_states([state]).health for state in self.states)]
        return {self.feedback.hit_effect, *(name for each in healths for name in each.aftermath.spawn)} - {""}

    def in_states(self, names: Collection[str]) -> Self:
        """The settings that hold while these states are on."""
        owner = self
        active = [state for name, state in reversed(list(self.states.items())) if name in names]
        for state in sorted(active, key=lambda state: state.priority):
            owner = owner._under(state)
        return owner

    def _under(self, state: State) -> Self:
        changed = {name: overridden(self.attributes[name], item) for name, item in state.attributes.items()}
        health = replace(self.health, **changes(state.health))
        return replace(self, attributes={**self.attributes, **changed}, health=health)

    def state_faults(self, names: Collection[str]) -> Iterator[tuple[str, str]]:
        """What is wrong with the settings while these states are on."""
        owner = self.in_states(names)
        tables: list[tuple[str, Record]] = [*owner.attributes.items(), ("health", owner.health)]
        for table, record in tables:
            for key, problem in record.faults():
                yield "states", f"under {' and '.join(names)}, {table}.{key} {problem}"

    def faults(self) -> Iterator[tuple[str, str]]:
        if self.file and self.object:
            yield "object", "cannot be used with file. Keep the one that says where it comes from."
        for name in self.states:
            yield from self.state_faults([name])


class Character(Owner):
    """An armature that can be hit and fall. Without `file` or `object`, it is the built-in mannequin."""

    armature: str = setting("", "Which armature to use, in a file with several", stored=False)
    action: str = setting("", "The action to play", refers=Refers.ACTION, stored=False)
    loop: bool = setting(False, "Repeat the action for the whole shot", stored=False)
    action_start: float | None = setting(
        None, "The frame on which the action begins. When not set, its own first frame", stored=False
    )
    action_speed: float = setting(1.0, "How fast the action plays", positive=True, stored=False)
    parent: str = setting(
        "",
        "The mount or vehicle that it rides, as placed on the first frame",
        refers=Refers.OBJECT,
        stored=False,
    )
    bone: str = setting("", "The body part or bone of the parent that carries it", stored=False)
    hitboxes: Mapping[str, Hitbox] = setting(
        {}, "By body part or bone name: a multiplier, or a table of settings", stored=False
    )
    ragdoll: Ragdoll = setting(Ragdoll(), "How the body falls")
    performance: PerformanceSettings = setting(PerformanceSettings(enabled=False), "The death that it acts")
    behavior: Behavior = setting(Behavior(), "What it does between the hit and lying still")
    impacts: Impacts = setting(Impacts(enabled=False), "What moving things and other bodies do to it")
    muscles: Muscles = setting(Muscles(), "How strong its muscles are, and what they aim at")
    finishing: Finishing = setting(Finishing(enabled=False), "What the hands, face and hair do in a fall")

    def _under(self, state: State) -> Self:
        return replace(super()._under(state), ragdoll=replace(self.ragdoll, **changes(state.ragdoll)))

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if self.bone and not self.parent:
            yield "bone", "needs a parent. Name the character that has the bone."


class Prop(Owner):
    """An object that has attributes and health but no armature. Without `file` or `object`, it is a crate."""

    size: Vector = setting(
        (0.6, 0.6, 0.6),
        "The width, depth and height of the crate",
        positive=True,
        unit=Unit.METRES,
        stored=False,
    )
    mass: float | None = setting(
        None,
        "Makes it a dynamic rigid body, or at 0 a fixed one. When not set, a crate weighs 20 kg and any "
        "other prop stays as it is",
        min=0,
        unit=Unit.KILOGRAMS,
        stored=False,
    )

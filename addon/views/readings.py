"""Reads the state of each character and prop on the current frame from the plan."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ...core.rules import OwnerState
from ..blender.clock import current_frame
from ..playback import session


@dataclass(frozen=True)
class Reading:
    name: str
    item: Object
    state: OwnerState

    @property
    def condition(self) -> str:
        """A summary of anything unusual about its state, such as "Dead" or "Down, tired"."""
        state = self.state
        words = ["Dead"] if not state.alive else ["Down"] if state.ragdoll else []
        words += [] if state.active else ["Inactive"]
        return ", ".join([*words, *state.activities, *state.tags])

    def caption(self, attribute: str) -> str:
        highest = self.state.settings.attributes[attribute].max
        return f"{attribute}  {number(self.state.attributes[attribute])} / {number(highest)}"


def number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def readings(scene: Scene, only: Object | None = None) -> list[Reading]:
    plan = session(scene).plan
    if plan is None:
        return []
    time = plan.history.clock.time_at(current_frame(scene))
    wanted = [each for each in plan.scenario.owners if only is None or each.object == only.name]
    objects: Any = scene.objects
    pairs = ((each.name, objects.get(each.object)) for each in wanted)
    return [Reading(name, item, plan.history.state(name, time)) for name, item in pairs if item]


def reading(scene: Scene, item: Object | None) -> Reading | None:
    return next(iter(readings(scene, item)), None) if item else None

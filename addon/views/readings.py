"""Reads the state of each character and prop on the current frame from the plan."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ...core.model import Aim, Character
from ...core.rules import OwnerState
from ..blender.clock import current_frame
from ..blender.generated import is_baked, proxy_of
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


def hides_posing(scene: Scene, armature: Object | None) -> bool:
    """Whether a live fall plays on this frame, so that the character's own pose has no effect."""
    now, plan = reading(scene, armature), session(scene).plan
    if not (now and plan and proxy_of(now.item)) or is_baked(now.item):
        return False
    settings = now.state.settings
    if not isinstance(settings, Character) or settings.muscles.aim is Aim.ANIMATION:
        return False
    # The pose on the fall's first frame is the one that it starts from.
    before = plan.history.state(now.name, plan.history.clock.time_at(current_frame(scene) - 1))
    return now.state.ragdoll and before.ragdoll and current_frame(scene) > plan.history.clock.first_frame

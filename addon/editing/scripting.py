"""What scripts and operators do with the attributes of an open scene."""

from bpy.types import Object, Scene

from ...core.errors import InputError
from ...core.model import Scenario
from ...core.rules import History, Script
from .. import data
from ..effects import values
from ..playback import Plan, keep_current, refresh, session


def scene_script(scene: Scene) -> Script:
    """Return a script that reads the scene's current attributes, and adds an event for each write."""

    def run(_: Scenario) -> History:
        return _plan(scene).history

    return Script(_plan(scene).scenario, run, lambda event: data.add_event(scene, event))


def _plan(scene: Scene) -> Plan:
    keep_current(scene)
    return session(scene).plan or refresh(scene)


def bake_values(scene: Scene, owners: list[Object] | None = None) -> dict[str, Object]:
    """Permanently key the attributes of these owners, or of all. Returns the empties by owner name."""
    everyone = data.owners(scene)
    for item in owners or ():
        if item not in everyone.values():
            raise InputError(f"{item.name!r} is not a character or prop of this scene. Set it up first.")
    chosen = {name: item for name, item in everyone.items() if owners is None or item in owners}
    feedbacks = [data.owner_data(item).feedback for item in chosen.values()]
    before = [feedback.keyed_values for feedback in feedbacks]
    try:
        for feedback in feedbacks:
            feedback.keyed_values = True
        refresh(scene)
        holders = values.holders(scene)
        for item in chosen.values():
            values.freeze(holders[item])
        before = [False] * len(feedbacks)
    finally:
        for feedback, value in zip(feedbacks, before, strict=True):
            feedback.keyed_values = value
    return {name: holders[item] for name, item in chosen.items()}

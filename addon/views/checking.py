"""Keeps the result of a ragdoll's check, which is too slow to run while a panel draws."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene

from ...core.rules import History
from ..playback import keep_current, session
from ..playback.session import working
from ..rig.check import Finding, check_ragdoll


@dataclass(frozen=True)
class _Result:
    armature: int
    findings: tuple[Finding, ...]


# Every edit, undo or load creates a new history, which discards the result stored for the old one.
_results: WeakKeyDictionary[History, _Result] = WeakKeyDictionary()


def run_check(scene: Scene, armature: Object) -> tuple[Finding, ...]:
    keep_current(scene)
    # Sampling the character would count as an edit, and outdate the result at once.
    with working(scene):
        result = _Result(armature.session_uid, tuple(check_ragdoll(scene, armature)))
    if plan := session(scene).plan:
        _results[plan.history] = result
    return result.findings


def last_findings(scene: Scene, armature: Object) -> tuple[Finding, ...] | None:
    """Return the last check's findings, or None if the character has not been checked since the last edit."""
    plan = session(scene).plan
    result = _results.get(plan.history) if plan else None
    return result.findings if result and result.armature == armature.session_uid else None

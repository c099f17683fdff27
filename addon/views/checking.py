"""Keeps the result of a ragdoll's check, which is too slow to run while a panel draws."""

from weakref import WeakKeyDictionary

from bpy.types import Object, Scene

from ...core.rules import History
from ..playback import keep_current, session
from ..playback.session import working
from ..rig.check import Finding, check_ragdoll

# Every edit, undo or load creates a new history, which discards the result stored for the old one.
_results: WeakKeyDictionary[History, dict[int, tuple[Finding, ...]]] = WeakKeyDictionary()


def run_check(scene: Scene, armature: Object) -> tuple[Finding, ...]:
    keep_current(scene)
    # Sampling the character would count as an edit, and outdate the result at once.
    with working(scene):
        findings = tuple(check_ragdoll(scene, armature))
    if plan := session(scene).plan:
        _results[plan.history] = {armature.session_uid: findings}
    return findings


def last_findings(scene: Scene, armature: Object) -> tuple[Finding, ...] | None:
    """Return the last check's findings, or None if the character has not been checked since the last edit."""
    plan = session(scene).plan
    return _results.get(plan.history, {}).get(armature.session_uid) if plan else None

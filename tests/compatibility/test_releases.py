"""What an earlier release made, or made public, still works. Additions are free; see `record.py`."""

import json
from pathlib import Path

import bpy
import pytest

import deadweight
from deadweight.addon import data, playback
from deadweight.core.report import build_report
from tests import shots
from tests.compatibility.public import listing

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("releases/*")), ids=lambda folder: folder.name
)


def kept(old, new):
    """`new` without the keys that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: kept(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [kept(*pair) for pair in zip(old, new, strict=True)]
    return old if isinstance(old, float) and new == pytest.approx(old) else new


def test_nothing_public_has_gone_or_changed(release):
    recorded = (release / "public.txt").read_text(encoding="utf-8").splitlines()
    assert sorted(set(recorded) - set(listing())) == []


def test_its_scenario_gives_the_same_report(release):
    old = json.loads((release / "report.json").read_text())
    assert kept(old, deadweight.api.simulate(release / "scenario.toml")) == old


def test_its_file_opens_with_the_same_history_and_falls_and_bakes(release, scene):
    bpy.ops.wm.open_mainfile(filepath=str(release / "live.blend"))
    scene = bpy.context.scene
    plan, old = playback.refresh(scene), json.loads((release / "report.json").read_text())
    assert plan.warnings == ()
    new = json.loads(json.dumps(build_report(plan.history)))
    assert kept(old["characters"], new["characters"]) == old["characters"]
    guard = data.owners(scene)["Guard"]
    live = shots.bones(scene, guard, [1, scene.frame_end])
    standing, fallen = live[:, shots.part(guard, "head"), 2, 3]
    assert fallen < 0.7 * standing
    deadweight.api.bake(scene)
    assert shots.apart(live, shots.bones(scene, guard, [1, scene.frame_end])) < shots.MM

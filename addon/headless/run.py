"""Runs a scenario in Blender and writes its output files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bpy.types import Object, Scene

from ...core.model import Scenario
from ...core.report import build_report
from ...core.rules import History, RagdollStarted
from .. import bake, data, playback
from ..blender.clock import output_frame
from ..export.snapshot import take_snapshots, write_snapshot
from ..io.blend_files import save_copy
from ..io.outputs import BAKED, LIVE, REPORT, RUN_FILES, SHEET, leftover_warnings
from ..playback.plan import solving_once
from .build import build_scene
from .sheet import write_contact_sheet

LEAD_IN_SECONDS = 0.15


@solving_once()
def run_scenario(
    scenario: Scenario,
    paths: Mapping[str, Path],
    snapshots: Mapping[int, Path] | None = None,
    *,
    replace_edited: bool = False,
) -> dict[str, Any]:
    """Write each output to its path and return the report. The sheet is drawn only if it has a path."""
    location = build_scene(scenario)
    scene = location.scene
    if replace_edited:
        bake.unbake(scene)
    plan = playback.refresh(scene)
    owners = data.owners(scene)
    names = {name: item.name for name, item in owners.items()}
    report = build_report(plan.history, names, [*location.warnings, *plan.warnings])
    report["warnings"] = list(dict.fromkeys(report["warnings"]))  # The plan repeats the rules' warnings.
    if snapshots:
        for snapshot, path in zip(take_snapshots(scene, list(snapshots)), snapshots.values(), strict=True):
            write_snapshot(snapshot, path)
    scene.frame_set(scene.frame_start)
    save_copy(paths[LIVE])

    def note_kept(message: str) -> None:
        cause = message.partition(" To bake it again")[0]
        report["warnings"].append(f"{cause} To bake it again, add --replace-edited.")

    bake.bake(scene, on_kept=note_kept)
    bake.strip(scene)
    scene.frame_set(scene.frame_start)
    save_copy(paths[BAKED])

    if SHEET in paths:
        _draw(scene, plan.history, owners, paths[SHEET])
    paths[REPORT].write_text(json.dumps(report, allow_nan=False) + "\n", encoding="utf-8", newline="\n")
    # These stay out of report.json, which must not depend on what the folder held before.
    report["warnings"] += leftover_warnings(paths[REPORT].parent, paths, RUN_FILES)
    return report


def _draw(scene: Scene, history: History, owners: Mapping[str, Object], path: Path) -> None:
    """Draw the characters who fall, from just before the first fall. If nobody falls, draw them all."""
    falls = [event for event in history.events if isinstance(event, RagdollStarted)]
    names = [event.target for event in falls] or [each.name for each in history.scenario.characters]
    first = falls[0].frame - round(LEAD_IN_SECONDS * history.clock.fps) if falls else scene.frame_start
    write_contact_sheet(
        scene,
        [owners[name] for name in dict.fromkeys(names)],
        path,
        max(output_frame(scene, first) if falls else first, scene.frame_start),
    )

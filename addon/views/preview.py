"""The ghost of the new death, from when a mark or a beat is moved until the full solve arrives."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ...core.math.vectors import Array
from ...core.model import Character
from ...core.model.marks import BEATS
from ...core.performance.marks import FallMark
from ...core.performance.preview import Rehearsal, Sketch
from ...core.saved.own_clips import library_of
from ...core.shot.directing import FACES
from ..blender.clock import current_frame
from ..data.convert import read_fields
from ..playback.session import is_stale, session
from . import timeline
from .beats import HIT, shown_timed_fall
from .falls import shown_fall
from .landing_marks import marked_from, shown_mark

SAME = 1e-4  # m or s


@dataclass(frozen=True, eq=False)
class Preview:
    """In the scene's frames and units."""

    rehearsal: Rehearsal
    sketch: Sketch
    shift: int  # the frames by which the hit has been moved

    @property
    def frames(self) -> range:
        return range(self._frame(0), self._frame(self.sketch.performance.duration) + 1)

    @property
    def beats(self) -> dict[str, int]:
        return {name: self._frame(seconds) for name, seconds in self.sketch.beats.items()}

    @property
    def path(self) -> Array:
        """The pelvis on each frame."""
        performance, ages = self.sketch.performance, self.rehearsal.ages[: len(self.frames)]
        return (
            np.array([np.interp(ages, performance.times, e) for e in performance.hips.T]).T
            / self.rehearsal.unit
        )

    def poses(self, frame: int) -> Array:
        poses = self.sketch.poses(self.rehearsal.ages[frame - self.frames[0]])
        poses[:, :3] /= self.rehearsal.unit
        return poses

    def _frame(self, seconds: float) -> int:
        return self.rehearsal.first + self.shift + int(np.abs(self.rehearsal.ages - seconds).argmin())


_last: dict[Rehearsal, tuple[FallMark, Sketch | None]] = {}


def shown_preview(scene: Scene, item: Object) -> Preview | None:
    """None while the fall on show has the mark and the beats that are asked for."""
    state, moved = session(scene), timeline.clicked.moved
    if state.plan is None or not (moved or state.is_outdated or is_stale(scene)):
        return None
    fall, timed = shown_fall(scene, item), shown_timed_fall(scene, item)
    if not (fall and timed and timed.is_free and (rehearsal := fall.rehearsal)):
        return None
    if marked_from(scene, item, current_frame(scene)) is not None:  # Only the fall itself is sketched.
        return None
    hit = timed.beats[HIT]
    step = moved.get(hit, hit.frame) - hit.frame
    frames = {name: moved.get(beat, beat.frame) - step for name, beat in timed.beats.items()}
    asked = {
        name for name, beat in timed.beats.items() if beat.event is not None or frames[name] != beat.frame
    }
    rows = {name: frames[name] - timed.shift - rehearsal.first for name in asked}
    kneels, lands, stills = (
        float(rehearsal.ages[min(rows[name], len(rehearsal.ages) - 1)]) if rows.get(name, 0) > 0 else None
        for name in BEATS
    )
    mark = replace(_place(scene, item, rehearsal.unit), kneels=kneels, lands=lands, stills=stills)
    if _is_same(mark, rehearsal.direction.mark):
        return None
    if rehearsal not in _last or not _is_same(mark, _last[rehearsal][0]):
        (owner,) = (each for each in state.plan.scenario.owners if each.object == item.name)
        assert isinstance(owner, Character)
        _last.clear()
        _last[rehearsal] = mark, rehearsal.sketch(mark, library_of(owner.performance))
    sketch = _last[rehearsal][1]
    return Preview(rehearsal, sketch, timed.shift + step) if sketch else None


def _place(scene: Scene, item: Object, unit: float) -> FallMark:
    found = shown_mark(scene, item)
    if found is None or not found[1].enabled:
        return FallMark()
    land = found[1].details
    fields = read_fields(land)
    points = [
        None if each is None else np.array(each) for each in (fields["position"], fields["head_towards"])
    ]
    if land.marker:
        matrix = np.array(land.marker.matrix_world)
        points = [matrix[:3, 3], matrix[:3, 3] + matrix[:3, 1]]
    position, head_towards = (None if each is None else each * unit for each in points)
    return FallMark(position, FACES[fields["face"]], head_towards)


def _is_same(one: FallMark, other: FallMark) -> bool:
    return all(
        a is b if a is None or b is None else np.abs(a - b).max() < SAME
        for a, b in zip(vars(one).values(), vars(other).values(), strict=True)
    )

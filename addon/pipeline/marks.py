"""Reads each fall's mark from its `land` events, and says which marks were missed."""

import math

import numpy as np

from ...core.control.controllers.stagger import plan_steps
from ...core.control.fall_context import FallContext
from ...core.dynamics.actor import Actor
from ...core.model import Character
from ...core.model.marks import Face, Land
from ...core.posing.marks import REACHED_ANGLE, REACHED_FACE, FallMark, MarkGauge
from ...core.rules import RagdollStarted
from ...core.rules.directions import FallDirections
from .scene_context import SceneContext

FACES = {Face.ANY: 0, Face.UP: 1, Face.DOWN: -1}


class Marks:
    def __init__(self, scene_context: SceneContext) -> None:
        self._scene_context = scene_context
        self._directions = FallDirections(scene_context.scenario)
        self._falls: list[tuple[Actor, FallMark]] = []

    def claim(self, fall: RagdollStarted, character: Character) -> FallMark | None:
        """The mark of a fall that begins. Of several events, the last to set a field decides it."""
        position = head_towards = None
        face = 0
        for event in self._directions.claim(Land, fall, character):
            face = FACES[event.face] or face
            position = position if event.position is None else np.array(event.position)
            head_towards = head_towards if event.head_towards is None else np.array(event.head_towards)
            if event.marker:
                matrix = self._scene_context.animated(self._scene_context.object(event.marker), fall.frame)
                position, head_towards = matrix[:3, 3], matrix[:3, 3] + matrix[:3, 1]
        is_open = position is None and head_towards is None and not face
        return None if is_open else FallMark(position, face, head_towards)

    def watch(self, actor: Actor, mark: FallMark) -> None:
        """A fall that goes on as another actor, as in a take, is judged by that one."""
        self._falls = [*(each for each in self._falls if each[1] is not mark), (actor, mark)]

    def warnings(self) -> list[str]:
        """Call this once all motion is settled."""
        scene_context = self._scene_context
        found = [_warning(actor, mark, scene_context.frames[-1]) for actor, mark in self._falls]
        found += [
            f"{event.target} has a mark but does not fall after it. Add a kill, or remove the mark."
            for event in self._directions.unclaimed(Land)
            if scene_context.live(event.target)
        ]
        return [each for each in found if each]


def _warning(actor: Actor, mark: FallMark, last_frame: int) -> str:
    assert actor.release
    gauge = MarkGauge(actor.articulation, actor.release, mark)
    miss = gauge.miss(actor.poses(last_frame if actor.gone is None else actor.gone))
    faults = []
    if miss.distance > gauge.tolerance:
        faults.append(f"{miss.distance:.2f} m from its mark")
    if abs(miss.turn) > REACHED_ANGLE:
        faults.append(f"with its head {abs(math.degrees(miss.turn)):.0f}° from the mark's direction")
    if miss.face < REACHED_FACE:
        faults.append(f"not face {'up' if mark.face > 0 else 'down'}")
    if not faults:
        return ""
    if actor.gone is None and actor.last >= last_frame:
        fix = "It is still moving when the shot ends, so lengthen the shot."
    elif plan_steps(FallContext(actor.articulation, actor.release)) is None:
        fix = (
            "It takes no steps in this fall, so it can only lean that way. Steps need a humanoid on its feet "
            "with muscle tone, and no fatal hit to the head unless Head Hit Drops is off."
        )
    else:
        fix = "That is the nearest fall found. Move the mark nearer, allow more steps, or soften the hit."
    return f"In the fall from frame {actor.first}, {actor.name} ends {', '.join(faults)}. {fix}"

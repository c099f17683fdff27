"""Keeps track of which parts of a character are held. Getting up or respawning ends a grab."""

from typing import TYPE_CHECKING

from ..model import Character
from ..model.grabs import Grab, ReleaseGrab
from ..scenario import resolve_hitbox
from .cues import Grabbed, Released

if TYPE_CHECKING:
    from .agent import Agent


class Grabs:
    def __init__(self, agent: "Agent") -> None:
        self._agent = agent
        self._grabs: dict[str, Grab] = {}  # by hitbox. While the character stands, they wait for its fall

    def grab(self, event: Grab) -> None:
        agent, agenda = self._agent, self._agent.agenda
        if not isinstance(agent.settings, Character):
            agenda.warn(f"{agent.name} is a prop, so it cannot be grabbed. Use a rigid body constraint.")
            return
        self._grabs[self._body(event.hitbox)] = event
        if agent.status.ragdoll:
            self._take_hold(event)
        else:
            # A kill on the same frame may be listed after the grab.
            frame = agenda.history.clock.frame_at(agenda.now)
            agenda.at(agenda.now + 0.5 / agenda.history.clock.fps, lambda: self._warn_if_standing(frame))

    def release(self, event: ReleaseGrab) -> None:
        agent = self._agent
        bodies = [body for body in self._grabs if not event.hitbox or body == self._body(event.hitbox)]
        if not bodies:
            frame = agent.agenda.history.clock.frame_at(agent.agenda.now)
            agent.agenda.warn(
                f"The release on frame {frame} does nothing, because no grab holds "
                f"{event.hitbox or 'any part'} of {agent.name} then. Add a grab before it, or remove it."
            )
        self._let_go(bodies)

    def on_fall(self) -> None:
        for event in self._grabs.values():
            self._take_hold(event)

    def on_rise(self) -> None:
        self._let_go(list(self._grabs))

    def _body(self, hitbox: str) -> str:
        settings = self._agent.settings
        return (isinstance(settings, Character) and resolve_hitbox(hitbox, settings.hitboxes)) or hitbox

    def _take_hold(self, event: Grab) -> None:
        self._agent.log(
            Grabbed,
            hitbox=event.hitbox,
            body=self._body(event.hitbox),
            object=event.object,
            bone=event.bone or None,
            blend=event.blend,
        )

    def _let_go(self, bodies: list[str]) -> None:
        for body in bodies:
            event = self._grabs.pop(body)
            if self._agent.status.ragdoll:
                self._agent.log(Released, hitbox=event.hitbox, body=body)

    def _warn_if_standing(self, frame: int) -> None:
        agent = self._agent
        if not agent.status.ragdoll:
            agent.agenda.warn(
                f"{agent.name} is still animated on frame {frame}, so the grab takes hold only when it "
                "falls. Put a kill or a knockdown on that frame or before it."
            )

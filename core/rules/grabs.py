"""Keeps track of which parts of a character are held. Getting up or respawning ends a grab."""

from ..model import Character
from ..model.grabs import Drop, Grab, ReleaseGrab
from ..scenario import resolve_hitbox
from .cues import Dropped, Grabbed, Released
from .ledger import Ledger


class Grabs:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._grabs: dict[str, Grab] = {}  # by hitbox. While the character stands, they wait for its fall

    def grab(self, event: Grab) -> None:
        ledger, agenda = self._ledger, self._ledger.agenda
        if not isinstance(ledger.settings, Character):
            agenda.warn(f"{ledger.name} is a prop, so it cannot be grabbed. Use a rigid body constraint.")
            return
        self._grabs[self._body(event.hitbox)] = event
        if ledger.status.ragdoll:
            self._take_hold(event)
        else:
            # A kill on the same frame may be listed after the grab.
            frame = agenda.history.clock.frame_at(agenda.now)
            agenda.at(agenda.now + 0.5 / agenda.history.clock.fps, lambda: self._warn_if_standing(frame))

    def release(self, event: ReleaseGrab) -> None:
        ledger = self._ledger
        bodies = [body for body in self._grabs if not event.hitbox or body == self._body(event.hitbox)]
        if not bodies:
            frame = ledger.agenda.history.clock.frame_at(ledger.agenda.now)
            ledger.agenda.warn(
                f"The release on frame {frame} does nothing, because no grab holds "
                f"{event.hitbox or 'any part'} of {ledger.name} then. Add a grab before it, or remove it."
            )
        self._let_go(bodies)

    def drop(self, event: Drop) -> None:
        ledger = self._ledger
        if isinstance(ledger.settings, Character):
            ledger.log(Dropped, object=event.object)
        else:
            ledger.agenda.warn(f"{ledger.name} is a prop, so it holds nothing. Remove the drop event.")

    def on_fall(self) -> None:
        for event in self._grabs.values():
            self._take_hold(event)

    def on_rise(self) -> None:
        self._let_go(list(self._grabs))

    def _body(self, hitbox: str) -> str:
        settings = self._ledger.settings
        return (isinstance(settings, Character) and resolve_hitbox(hitbox, settings.hitboxes)) or hitbox

    def _take_hold(self, event: Grab) -> None:
        self._ledger.log(
            Grabbed,
            hitbox=event.hitbox,
            body=self._body(event.hitbox),
            object=event.object,
            bone=event.bone or None,
            blend=event.blend,
            slide=event.slide,
        )

    def _let_go(self, bodies: list[str]) -> None:
        for body in bodies:
            event = self._grabs.pop(body)
            if self._ledger.status.ragdoll:
                self._ledger.log(Released, hitbox=event.hitbox, body=body)

    def _warn_if_standing(self, frame: int) -> None:
        ledger = self._ledger
        if not ledger.status.ragdoll:
            ledger.agenda.warn(
                f"{ledger.name} is still animated on frame {frame}, so the grab takes hold only when it "
                "falls. Put a kill or a knockdown on that frame or before it."
            )

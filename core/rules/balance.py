"""Decides whether a hit makes a survivor stagger, or knocks it down."""

import math
from dataclasses import replace

from ..model import Character
from .cues import Staggered
from .ledger import Ledger
from .life import Life
from .log import ZERO, Blow, Reason, Rejected

USUAL_MASS = 75.0  # kg, where neither a scene nor the settings give one
HEMMED_IN = 0.5  # of the knockdown speed, which fells one who has no room to step


class Balance:
    def __init__(self, ledger: Ledger, life: Life) -> None:
        self._ledger, self._life = ledger, life
        self._staggered_by: Blow | None = None

    def take(
        self, blow: Blow, *, is_near_blast: bool = False, is_impact: bool = False, is_hemmed_in: bool = False
    ) -> None:
        """React to the push of a hit whose damage has been dealt. An impact upsets even without stagger."""
        ledger, character = self._ledger, self._ledger.settings
        if not (isinstance(character, Character) and ledger.status.alive and any(blow.impulse)):
            return
        limits = character.behavior.stagger
        if not (limits.enabled or is_impact):
            return
        speed = math.hypot(*blow.impulse) / self._mass(character)
        is_toppled = is_near_blast or (is_hemmed_in and speed > HEMMED_IN * limits.knockdown_speed)
        if speed > limits.knockdown_speed or (is_toppled and speed > limits.stumble_speed):
            # The damage has pushed a body that is down already, which now only stays down for longer.
            push = replace(blow, impulse=ZERO) if ledger.status.ragdoll else blow
            self._life.knock_down(push, limits.knockdown_time)
        elif speed > limits.stumble_speed and blow is not self._staggered_by:
            self.stagger(blow)

    def stagger(self, blow: Blow) -> None:
        if not self._ledger.status.ragdoll:
            self._staggered_by = blow
            self._ledger.log(Staggered, **vars(blow))

    def stagger_on_request(self, blow: Blow) -> None:
        """For the `stagger` event, which says why nothing happens if it cannot."""
        ledger = self._ledger
        if not isinstance(ledger.settings, Character):
            ledger.agenda.warn(f"{ledger.name} is a prop, so it cannot stagger.")
        elif not ledger.status.alive or ledger.status.ragdoll:
            ledger.log(Rejected, reason=Reason.DOWN if ledger.status.alive else Reason.DEAD)
        else:
            self.stagger(blow)

    def _mass(self, character: Character) -> float:
        """A mass that a state sets comes first, because the scene's ragdoll does not have it."""
        agenda, mass = self._ledger.agenda, character.ragdoll.mass
        plain = next(each for each in agenda.history.scenario.characters if each.name == character.name)
        if agenda.queries and not (mass and mass != plain.ragdoll.mass):
            mass = agenda.queries.mass(character.name, agenda.moment) or mass
        return mass or USUAL_MASS

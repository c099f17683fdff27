"""One character or prop, with the rules that act on it."""

from ..errors import InputError
from ..model import Owner, ReactionType
from .activities import Activities
from .agenda import Agenda
from .balance import Balance
from .gauge import Gauge
from .grabs import Grabs
from .ledger import Ledger
from .life import Life
from .log import Blow
from .modifiers import Modifiers

MOST_REACTIONS = 10_000


class Agent(Ledger):
    def __init__(self, owner: Owner, agenda: Agenda) -> None:
        super().__init__(owner, agenda)
        self.grabs = Grabs(self)
        self.activities = Activities(self)
        self.modifiers = Modifiers(self)
        self.life = Life(self, self.activities, self.modifiers, self.grabs)
        self.balance = Balance(self, self.life)
        self.incoming = Blow()
        """The hit that is being applied. Reactions that it triggers read it from here."""
        self._reactions = 0
        self.on_configured()

    def on_configured(self) -> None:
        self.agenda.afterwards(self.life.die_if_empty)

    def on_active(self, active: bool) -> None:
        self.life.on_active(active)

    def on_depleted(self, gauge: Gauge) -> None:
        blow = self.incoming
        self.agenda.afterwards(lambda: self._after_depletion(gauge, blow))

    def _after_depletion(self, gauge: Gauge, blow: Blow) -> None:
        self.life.die_if_empty()
        self.modifiers.on_depleted(gauge)
        self.activities.end_exhausted()
        reaction = gauge.spec.reaction
        if reaction.type is ReactionType.NONE or not self.status.alive:
            return
        self._reactions += 1
        if self._reactions > MOST_REACTIONS:
            raise InputError(
                f"{self.name} reacts to an emptied attribute more than {MOST_REACTIONS:,} times. Check "
                f"that the reaction of {gauge.name} does not set itself off again."
            )
        if reaction.type is ReactionType.KNOCKDOWN:
            self.life.knock_down(blow, reaction.duration)
        elif reaction.type is ReactionType.ACTIVITY:
            self.activities.start(reaction.activity)
        else:
            self.balance.stagger(blow)

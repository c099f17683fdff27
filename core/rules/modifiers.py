"""Turns an owner's modifiers on and off. Only the latest repeating modifier of an attribute is on."""

from .agenda import Timer
from .gauge import Gauge, Update
from .ledger import Ledger
from .log import ModifierChanged, Reason, Rejected


class Modifiers:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._on: dict[Gauge, tuple[str, Timer | None]] = {}

    def turn_on(self, name: str) -> None:
        ledger, agenda = self._ledger, self._ledger.agenda
        modifier = ledger.settings.modifiers[name]
        gauge = ledger.gauges.get(modifier.attribute)
        if gauge is None:
            return
        if not gauge.can_afford(-modifier.amount):
            ledger.log(Rejected, reason=Reason.CANNOT_AFFORD, name=name)
        elif modifier.interval is None:
            ledger.log(ModifierChanged, modifier=name, value=True)
            gauge.write(gauge.value + modifier.amount)
            ledger.log(ModifierChanged, modifier=name, value=False)
        else:
            self.release(gauge)
            timer = None
            if modifier.duration is not None:
                timer = agenda.at(agenda.now + modifier.duration, lambda: self.release(gauge))
            self._on[gauge] = name, timer
            ledger.log(ModifierChanged, modifier=name, value=True)
            gauge.take_over(Update(modifier.amount, modifier.interval, modifier.delay))

    def turn_off(self, name: str) -> None:
        for gauge, (running, _) in list(self._on.items()):
            if running == name:
                self.release(gauge)

    def release(self, gauge: Gauge) -> None:
        """Turn off the attribute's repeating modifier, and restore its automatic update."""
        if gauge not in self._on:
            return
        name, timer = self._on.pop(gauge)
        if timer:
            timer.cancel()
        gauge.take_over(None)
        self._ledger.log(ModifierChanged, modifier=name, value=False)

    def on_depleted(self, gauge: Gauge) -> None:
        if gauge in self._on and self._ledger.settings.modifiers[self._on[gauge][0]].stop_at_min:
            self.release(gauge)

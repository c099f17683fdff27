"""Starts, runs and stops the activities of a character or prop."""

from collections.abc import Iterator

from ..model import Activity, OnEmpty
from .agenda import Timer
from .gauge import Gauge
from .ledger import Ledger
from .log import ActivityStarted, ActivityStopped, Outcome, Reason, Rejected

_OUTCOMES = {OnEmpty.COMPLETE: Outcome.COMPLETED, OnEmpty.ABORT: Outcome.ABORTED}


class Activities:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._running: dict[str, Timer | None] = {}

    @property
    def running(self) -> list[Activity]:
        return [self._ledger.settings.activities[name] for name in self._running]

    def start(self, name: str) -> None:
        tried = set()
        while name and name not in tried:
            tried.add(name)
            activity = self._ledger.settings.activities[name]
            reason = self._refusal(activity)
            if reason is None:
                self._begin(name, activity)
                return
            self._ledger.log(Rejected, reason=reason, name=name)
            name = "" if reason in (Reason.DEAD, Reason.DOWN) else activity.fallback

    def stop(self, name: str, outcome: Outcome = Outcome.STOPPED) -> None:
        if name not in self._running:
            return
        timer = self._running.pop(name)
        if timer:
            timer.cancel()
        self._ledger.stop_drain((Activity, name))
        self._show()
        self._ledger.log(ActivityStopped, activity=name, outcome=outcome)

    def abort_all(self) -> None:
        for name in list(self._running):
            self.stop(name, Outcome.ABORTED)

    def end_exhausted(self) -> None:
        for name, activity in zip(list(self._running), self.running, strict=True):
            spent = [activity.guard, *(key for key, rate in activity.drains.items() if rate)]
            gauges = filter(None, map(self._ledger.gauges.get, spent))
            if activity.on_empty in _OUTCOMES and any(not gauge.available for gauge in gauges):
                self.stop(name, _OUTCOMES[activity.on_empty])

    def guards(self) -> Iterator[tuple[Gauge, float]]:
        """Each raised guard's attribute, and its cost per point of damage."""
        for activity in self.running:
            if activity.guard in self._ledger.gauges:
                yield self._ledger.gauges[activity.guard], activity.guard_cost

    def _refusal(self, activity: Activity) -> Reason | None:
        ledger = self._ledger
        if not ledger.status.alive:
            return Reason.DEAD
        if ledger.status.ragdoll:
            return Reason.DOWN
        if not set(activity.blocked_by).isdisjoint(ledger.status.tags):
            return Reason.BLOCKED
        if not all(gauge.can_afford(level - gauge.spec.min) for gauge, level in ledger.rows(activity.gates)):
            return Reason.GATE
        if not all(gauge.can_afford(cost) for gauge, cost in ledger.rows(activity.costs)):
            return Reason.CANNOT_AFFORD
        return None

    def _begin(self, name: str, activity: Activity) -> None:
        ledger, agenda = self._ledger, self._ledger.agenda
        self.stop(name)
        for gauge, cost in ledger.rows(activity.costs):
            if cost:
                gauge.write(gauge.value - cost)
        end = agenda.now + activity.duration
        self._running[name] = (
            None if activity.hold else agenda.at(end, lambda: self.stop(name, Outcome.COMPLETED))
        )
        self._show()
        ledger.log(ActivityStarted, activity=name, action=activity.action or None)
        for gauge, rate in ledger.rows(activity.drains):
            if rate:
                gauge.start_drain((Activity, name), rate)
        agenda.afterwards(self.end_exhausted)

    def _show(self) -> None:
        self._ledger.change(activities=tuple(self._running))
        self._ledger.refresh_tags()

"""Applies damage and healing."""

import math
from collections.abc import Callable

import numpy as np

from ..math.vectors import as_tuple, unit
from ..model import Character, FallCurve, Harm, Hit, Owner
from ..scenario import resolve_hitbox
from . import effects
from .agent import Agent
from .gauge import Gauge
from .log import ZERO, Blow, Damaged, Healed, Reason, Rejected
from .processors import Attack, process

EVERYTHING = math.inf
FALL = "fall"
"""The damage `kind` that a landing has."""

_CURVES: dict[FallCurve, Callable[[float], float]] = {
    FallCurve.LINEAR: lambda x: x,
    FallCurve.EASE_IN: lambda x: x * x,
    FallCurve.EASE_OUT: lambda x: x * (2 - x),
    FallCurve.SMOOTH: lambda x: x * x * (3 - 2 * x),
}


def attack_of(harm: Harm, blow: Blow, area: bool = False) -> Attack:
    return Attack(
        amount=harm.amount, blow=blow, kind=harm.kind, area=area, extra=harm.extra, processors=harm.processors
    )


def blow_of(hit: Hit, owner: Owner) -> Blow:
    direction = as_tuple(unit(np.array(hit.direction, float))) if any(hit.direction or ()) else None
    hitboxes = owner.hitboxes if isinstance(owner, Character) else {}
    return Blow(
        hitbox=hit.hitbox or None,
        body=resolve_hitbox(hit.hitbox, hitboxes) if hit.hitbox else None,
        position=hit.position,
        direction=direction,
        impulse=as_tuple(np.multiply(direction or ZERO, hit.impulse)),
        attacker=hit.attacker or None,
    )


def strike(
    agent: Agent, attack: Attack, *, passes_invincibility: bool = False, is_near_blast: bool = False
) -> None:
    if processed := hurt(agent, attack, passes_invincibility=passes_invincibility):
        agent.agenda.afterwards(lambda: agent.balance.take(processed.blow, is_near_blast=is_near_blast))


def hurt(agent: Agent, attack: Attack, *, passes_invincibility: bool = False) -> Attack | None:
    """Deal the damage alone. Return the attack as it was accepted, if it was."""
    processed = _processed(agent, attack)
    reason = _refusal(agent, processed, passes_invincibility) if processed else Reason.CANCELLED
    if processed and not reason:
        _apply(agent, processed)
        return processed
    agent.log(Rejected, reason=reason, **vars(attack.blow))
    return None


def _processed(agent: Agent, attack: Attack) -> Attack | None:
    processors = attack.processors + agent.settings.health.processors
    if not processors or attack.amount == EVERYTHING:
        return attack
    return process(attack, processors, agent.agenda.history.state(agent.name, agent.agenda.now))


def _apply(agent: Agent, attack: Attack) -> None:
    results: list[str] = []
    agent.incoming = attack.blow
    amount = attack.amount * _multiplier(agent.settings, attack)
    guarded = _guard(agent, amount, results) if amount != EVERYTHING and attack.kind != FALL else 0.0
    absorbed = _wound(agent.shield, amount - guarded, results)
    passed = amount - guarded - absorbed
    lost = _wound(agent.health, passed, results)
    for gauge, extra in agent.rows(attack.extra):
        _wound(gauge, extra, results)
    agent.incoming = Blow()
    health_damage = lost if amount == EVERYTHING else passed
    agent.log(
        Damaged,
        health_damage=health_damage,
        absorbed=absorbed,
        guarded=guarded,
        kind=attack.kind or None,
        fatal=agent.life.is_empty,
        results=tuple(results),
        **vars(attack.blow),
    )
    agent.life.die_if_empty(attack.blow)
    effects.show_hit(agent, attack.blow, health_damage + absorbed)


def _guard(agent: Agent, amount: float, results: list[str]) -> float:
    """Return how much of `amount` the raised guards absorb."""
    left = amount
    for gauge, cost in agent.activities.guards():
        covered = left if gauge.can_afford(left * cost) else gauge.available / cost
        _wound(gauge, left * cost, results)
        left -= covered
    return amount - left


def land(agent: Agent, height: float) -> None:
    fall = agent.settings.health.fall
    if not fall.enabled or height < fall.min_height:
        return
    amount = EVERYTHING
    if height < fall.death_height:
        place = (height - fall.min_height) / (fall.death_height - fall.min_height)
        amount = fall.min_damage + (fall.max_damage - fall.min_damage) * _CURVES[fall.curve](place)
    strike(agent, Attack(amount=amount, kind=FALL))


def heal(agent: Agent, amount: float) -> None:
    applied = 0.0
    for gauge in agent.vitals:
        gain = min(amount - applied, gauge.spec.max - gauge.value)
        if gain > 0:
            gauge.write(gauge.value + gain)
            applied += gain
    if applied:
        agent.log(Healed, amount=applied)
        effects.show_healing(agent, applied)


def _refusal(agent: Agent, attack: Attack, passes_invincibility: bool) -> Reason | None:
    if not attack.amount:
        return Reason.ZERO
    if not agent.vitals:
        return Reason.NO_HEALTH
    if not agent.status.alive:
        return Reason.DEAD
    if agent.settings.health.invincible and not passes_invincibility:
        return Reason.INVINCIBLE
    return Reason.SPAWN_GRACE if agent.life.in_grace else None


def _multiplier(owner: Owner, attack: Attack) -> float:
    blow = attack.blow
    if not isinstance(owner, Character) or attack.area or attack.amount == EVERYTHING:
        return 1.0
    return owner.hitboxes[blow.body].multiplier if blow.body and blow.direction else 1.0


def _wound(gauge: Gauge | None, amount: float, results: list[str]) -> float:
    """Take up to `amount` from an attribute, and return what was taken.

    If that is nothing, the attribute is not written.
    """
    if gauge is None or min(amount, gauge.available) <= 0:
        return 0.0
    taken = gauge.take(amount)
    if gauge.at_min and gauge.spec.depleted_result:
        results.append(gauge.spec.depleted_result)
    return taken

"""Damage and healing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..model import Character, FallCurve, Hit, Owner, Vector
from ..scenario import resolve_hitbox
from .actor import Actor
from .gauge import Gauge
from .log import ZERO, Blow, Damaged, Healed, Reason, Rejected

EVERYTHING = math.inf

_CURVES: dict[FallCurve, Callable[[float], float]] = {
    FallCurve.LINEAR: lambda x: x,
    FallCurve.EASE_IN: lambda x: x * x,
    FallCurve.EASE_OUT: lambda x: x * (2 - x),
    FallCurve.SMOOTH: lambda x: x * x * (3 - 2 * x),
}


@dataclass(frozen=True, kw_only=True)
class Attack:
    """Damage on its way to an owner."""

    amount: float
    blow: Blow = field(default_factory=Blow)
    area: bool = False
    extra: Mapping[str, float] = field(default_factory=dict)


def unit(vector: Vector | None) -> Vector | None:
    length = math.hypot(*vector) if vector else 0.0
    return (vector[0] / length, vector[1] / length, vector[2] / length) if vector and length else None


def blow_of(hit: Hit, owner: Owner) -> Blow:
    direction = unit(hit.direction)
    x, y, z = direction or ZERO
    hitboxes = owner.hitboxes if isinstance(owner, Character) else {}
    return Blow(
        hitbox=hit.hitbox or None,
        body=resolve_hitbox(hit.hitbox, hitboxes) if hit.hitbox else None,
        position=hit.position,
        direction=direction,
        impulse=(x * hit.impulse, y * hit.impulse, z * hit.impulse),
        attacker=hit.attacker or None,
    )


def strike(actor: Actor, attack: Attack, *, passes_invincibility: bool = False) -> None:
    reason = _refusal(actor, attack, passes_invincibility)
    if reason:
        actor.log(Rejected, reason=reason)
        return
    results: list[str] = []
    amount = attack.amount * _multiplier(actor.settings, attack)
    absorbed = _wound(actor.shield, amount, results)
    lost = _wound(actor.health, amount - absorbed, results)
    for name, extra in attack.extra.items():
        _wound(actor.gauges.get(name), extra, results)
    actor.log(
        Damaged,
        health_damage=lost if amount == EVERYTHING else amount - absorbed,
        absorbed=absorbed,
        fatal=actor.life.is_empty,
        results=tuple(results),
        **vars(attack.blow),
    )
    actor.life.die_if_empty(attack.blow)


def land(actor: Actor, height: float) -> None:
    fall = actor.settings.health.fall
    if not fall.enabled or height < fall.min_height:
        return
    amount = EVERYTHING
    if height < fall.death_height:
        place = (height - fall.min_height) / (fall.death_height - fall.min_height)
        amount = fall.min_damage + (fall.max_damage - fall.min_damage) * _CURVES[fall.curve](place)
    strike(actor, Attack(amount=amount))


def heal(actor: Actor, amount: float) -> None:
    applied = 0.0
    for gauge in actor.vitals:
        gain = min(amount - applied, gauge.spec.max - gauge.value)
        if gain > 0:
            gauge.write(gauge.value + gain)
            applied += gain
    if applied:
        actor.log(Healed, amount=applied)


def _refusal(actor: Actor, attack: Attack, passes_invincibility: bool) -> Reason | None:
    if not attack.amount:
        return Reason.ZERO
    if not actor.vitals:
        return Reason.NO_HEALTH
    if not actor.status.alive:
        return Reason.DEAD
    if actor.settings.health.invincible and not passes_invincibility:
        return Reason.INVINCIBLE
    return Reason.SPAWN_GRACE if actor.life.in_grace else None


def _multiplier(owner: Owner, attack: Attack) -> float:
    blow = attack.blow
    if not isinstance(owner, Character) or attack.area or attack.amount == EVERYTHING:
        return 1.0
    return owner.hitboxes[blow.body].multiplier if blow.body and blow.direction else 1.0


def _wound(gauge: Gauge | None, amount: float, results: list[str]) -> float:
    """Take from an attribute, which is written only if it loses something."""
    if gauge is None or min(amount, gauge.available) <= 0:
        return 0.0
    taken = gauge.take(amount)
    if gauge.at_min and gauge.spec.depleted_result:
        results.append(gauge.spec.depleted_result)
    return taken

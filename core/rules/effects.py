"""Logs the sounds and visual effects of a hit, a healing or a death."""

import math
from pathlib import Path

import numpy as np

from ..math.vectors import as_tuple
from . import cues
from .ledger import Ledger
from .log import Blow


def show_hit(ledger: Ledger, blow: Blow, amount: float) -> None:
    feedback = ledger.settings.feedback
    if ledger.status.alive:
        _play(ledger, feedback.damage_sounds)
    if feedback.popups and amount:
        ledger.log(cues.Popup, amount=-amount, **vars(blow))
    if feedback.hit_effect:
        ledger.log(
            cues.HitEffect, object=feedback.hit_effect, duration=feedback.effect_duration, **vars(blow)
        )


def show_healing(ledger: Ledger, amount: float) -> None:
    _play(ledger, ledger.settings.feedback.heal_sounds)
    if ledger.settings.feedback.popups:
        ledger.log(cues.Popup, amount=amount)


def show_death(ledger: Ledger) -> None:
    aftermath = ledger.settings.health.aftermath
    _play(ledger, ledger.settings.feedback.death_sounds)
    for name in aftermath.spawn:
        ledger.log(cues.ObjectSpawned, object=name)
    for name in aftermath.remove:
        ledger.log(cues.ObjectRemoved, object=name)
    set_layer(ledger, aftermath.layer)


def set_layer(ledger: Ledger, layer: int | None) -> None:
    if layer != ledger.status.layer:
        ledger.change(layer=layer)
        ledger.log(cues.LayerChanged, layer=layer)


def start_death_clip(ledger: Ledger, blow: Blow) -> None:
    clips = ledger.settings.health.clips
    action = clips.backward or clips.forward
    if blow.direction and clips.forward and clips.forward != action:
        queries = ledger.agenda.need_stage(f"Choosing the death clip of {ledger.name}")
        behind = queries.locate_owner(ledger.name, ledger.agenda.moment).y
        if np.dot(blow.direction, behind) < 0:
            action = clips.forward
    ledger.log(cues.DeathClipStarted, action=action)


def kick_camera(ledger: Ledger, killing_blow: Blow | None) -> None:
    kick = ledger.agenda.history.scenario.camera_kick
    scale = min(math.hypot(*killing_blow.impulse) / kick.impulse, kick.max_scale) if killing_blow else 1.0
    if kick.camera and scale:
        rotation = as_tuple(np.multiply(kick.rotation, scale))
        ledger.log(cues.CameraKicked, camera=kick.camera, rotation=rotation, duration=kick.duration)


def _play(ledger: Ledger, sounds: tuple[Path, ...]) -> None:
    if sounds:
        ledger.log(cues.SoundPlayed, file=sounds[int(ledger.chance("sound").random() * len(sounds))])

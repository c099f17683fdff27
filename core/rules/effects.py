"""Logs the sounds and visual effects of a hit, a healing or a death."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from . import cues
from .log import Blow
from .vectors import dot, scaled

if TYPE_CHECKING:
    from .actor import Actor


def show_hit(actor: "Actor", blow: Blow, amount: float) -> None:
    feedback = actor.settings.feedback
    if actor.status.alive:
        _play(actor, feedback.damage_sounds)
    if feedback.popups and amount:
        actor.log(cues.Popup, amount=-amount, **vars(blow))
    if feedback.hit_effect:
        actor.log(cues.HitEffect, object=feedback.hit_effect, duration=feedback.effect_duration, **vars(blow))


def show_healing(actor: "Actor", amount: float) -> None:
    _play(actor, actor.settings.feedback.heal_sounds)
    if actor.settings.feedback.popups:
        actor.log(cues.Popup, amount=amount)


def show_death(actor: "Actor") -> None:
    aftermath = actor.settings.health.aftermath
    _play(actor, actor.settings.feedback.death_sounds)
    for name in aftermath.spawn:
        actor.log(cues.ObjectSpawned, object=name)
    for name in aftermath.remove:
        actor.log(cues.ObjectRemoved, object=name)
    set_layer(actor, aftermath.layer)


def set_layer(actor: "Actor", layer: int | None) -> None:
    if layer != actor.status.layer:
        actor.change(layer=layer)
        actor.log(cues.LayerChanged, layer=layer)


def start_death_clip(actor: "Actor", blow: Blow) -> None:
    clips = actor.settings.health.clips
    action = clips.backward or clips.forward
    if blow.direction and clips.forward and clips.forward != action:
        stage = actor.agenda.need_stage(f"Choosing the death clip of {actor.name}")
        behind = stage.locate_owner(actor.name, actor.agenda.moment).y
        if dot(blow.direction, behind) < 0:
            action = clips.forward
    actor.log(cues.DeathClipStarted, action=action)


def kick_camera(actor: "Actor", killing_blow: Blow | None) -> None:
    kick = actor.agenda.history.scenario.camera_kick
    scale = min(math.hypot(*killing_blow.impulse) / kick.impulse, kick.max_scale) if killing_blow else 1.0
    if kick.camera and scale:
        rotation = scaled(kick.rotation, scale)
        actor.log(cues.CameraKicked, camera=kick.camera, rotation=rotation, duration=kick.duration)


def _play(actor: "Actor", sounds: tuple[Path, ...]) -> None:
    if sounds:
        actor.log(cues.SoundPlayed, file=sounds[int(actor.chance("sound").random() * len(sounds))])

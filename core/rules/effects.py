"""Logs the sounds and visual effects of a hit, a healing or a death."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..math.vectors import as_tuple
from . import cues
from .log import Blow

if TYPE_CHECKING:
    from .agent import Agent


def show_hit(agent: "Agent", blow: Blow, amount: float) -> None:
    feedback = agent.settings.feedback
    if agent.status.alive:
        _play(agent, feedback.damage_sounds)
    if feedback.popups and amount:
        agent.log(cues.Popup, amount=-amount, **vars(blow))
    if feedback.hit_effect:
        agent.log(cues.HitEffect, object=feedback.hit_effect, duration=feedback.effect_duration, **vars(blow))


def show_healing(agent: "Agent", amount: float) -> None:
    _play(agent, agent.settings.feedback.heal_sounds)
    if agent.settings.feedback.popups:
        agent.log(cues.Popup, amount=amount)


def show_death(agent: "Agent") -> None:
    aftermath = agent.settings.health.aftermath
    _play(agent, agent.settings.feedback.death_sounds)
    for name in aftermath.spawn:
        agent.log(cues.ObjectSpawned, object=name)
    for name in aftermath.remove:
        agent.log(cues.ObjectRemoved, object=name)
    set_layer(agent, aftermath.layer)


def set_layer(agent: "Agent", layer: int | None) -> None:
    if layer != agent.status.layer:
        agent.change(layer=layer)
        agent.log(cues.LayerChanged, layer=layer)


def start_death_clip(agent: "Agent", blow: Blow) -> None:
    clips = agent.settings.health.clips
    action = clips.backward or clips.forward
    if blow.direction and clips.forward and clips.forward != action:
        queries = agent.agenda.need_stage(f"Choosing the death clip of {agent.name}")
        behind = queries.locate_owner(agent.name, agent.agenda.moment).y
        if np.dot(blow.direction, behind) < 0:
            action = clips.forward
    agent.log(cues.DeathClipStarted, action=action)


def kick_camera(agent: "Agent", killing_blow: Blow | None) -> None:
    kick = agent.agenda.history.scenario.camera_kick
    scale = min(math.hypot(*killing_blow.impulse) / kick.impulse, kick.max_scale) if killing_blow else 1.0
    if kick.camera and scale:
        rotation = as_tuple(np.multiply(kick.rotation, scale))
        agent.log(cues.CameraKicked, camera=kick.camera, rotation=rotation, duration=kick.duration)


def _play(agent: "Agent", sounds: tuple[Path, ...]) -> None:
    if sounds:
        agent.log(cues.SoundPlayed, file=sounds[int(agent.chance("sound").random() * len(sounds))])

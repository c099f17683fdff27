"""Writes every body's pose and velocity on one frame, so that a game or a tool can continue from it."""

import json
from pathlib import Path
from typing import Any

from bpy.types import Scene

from ...core.dynamics.articulation import MotionState
from ...core.errors import InputError
from ...core.math.transforms import to_quaternions
from ...core.rules import OwnerState
from ...core.shot.event_dispatch import EventDispatcher
from ...core.shot.records import PropBody
from ..blender.clock import first_frame, last_frame
from ..io.outputs import write_whole
from ..playback.plan import planned
from ..playback.session import working

VERSION = 1


def take_snapshots(scene: Scene, frames: list[int]) -> list[dict[str, Any]]:
    """Return JSON-ready data for each frame, in world space, metres, kilograms, seconds and radians."""
    for frame in frames:
        if not first_frame(scene) <= frame <= last_frame(scene):
            raise InputError(
                f"snapshot: frame {frame} is outside the shot. "
                f"Choose one from {first_frame(scene)} to {last_frame(scene)}."
            )
    with working(scene), planned(scene) as solved:
        plan, dispatcher = solved.plan, solved.dispatcher
        history, found = plan.history, []
        dispatcher.scene_context.add_set()
        for frame in frames:
            time = history.clock.time_at(frame)
            states = {owner.name: history.state(owner.name, time) for owner in plan.scenario.owners}
            head = {
                "version": VERSION,
                "frame": frame,
                "time": time,
                "gravity": dispatcher.scheduler.gravity(frame).tolist(),
            }
            found.append(head | _contents(dispatcher, states, frame))
        return found


def write_snapshot(snapshot: dict[str, Any], path: Path) -> None:
    write_whole(path, (json.dumps(snapshot, allow_nan=False) + "\n").encode())


def _contents(dispatcher: EventDispatcher, states: dict[str, OwnerState], frame: int) -> dict[str, Any]:
    scene_context, object_motion = dispatcher.scene_context, dispatcher.object_motion
    characters, props = {}, {}
    for name, state in states.items():
        item = scene_context.objects[name]
        about = {
            "object": item.name,
            "alive": state.alive,
            "active": state.active,
            "attributes": state.attributes,
        }
        if name in scene_context.characters:
            characters[name] = about | {"ragdoll": state.ragdoll, "bodies": _bodies(dispatcher, name, frame)}
        else:
            props[name] = about | {"mass": item.mass} | _motion(object_motion.state(item, frame), 0)
    loose = [piece for piece in object_motion.loose(frame) if piece.item not in scene_context.names]
    debris = [piece for spawn in dispatcher.spawns if spawn.event.frame <= frame for piece in spawn.pieces]
    return {
        "characters": characters,
        "props": props,
        "objects": [_piece(dispatcher, piece, frame) for piece in loose],
        "debris": [_piece(dispatcher, piece, frame) for piece in debris],
    }


def _bodies(dispatcher: EventDispatcher, name: str, frame: int) -> dict[str, Any]:
    timeline = dispatcher.timeline(name)
    if timeline is None:
        return {}
    binding, state, fallen = timeline.binding, timeline.state(frame), timeline.fallen(frame)
    bodies = (fallen.articulation if fallen else binding.articulation(timeline.bones(frame))).bodies
    return {
        binding.bone_names[bone]: {"part": hitbox.part or None, "mass": body.mass} | _motion(state, index)
        for index, (bone, hitbox, body) in enumerate(
            zip(binding.body_bones, binding.hitboxes, bodies, strict=True)
        )
    }


def _piece(dispatcher: EventDispatcher, piece: PropBody, frame: int) -> dict[str, Any]:
    head = {"object": piece.item.name, "mass": piece.actor.articulation.bodies[piece.body].mass}
    return head | _motion(dispatcher.scheduler.state(piece.actor, frame), piece.body)


def _motion(state: MotionState, index: int) -> dict[str, Any]:
    pose = state.poses[index]
    return {
        "position": pose[:3, 3].tolist(),
        "rotation": to_quaternions(pose[:3, :3]).tolist(),
        "linear_velocity": state.linear[index].tolist(),
        "angular_velocity": state.angular[index].tolist(),
    }

"""Writes every body's pose and velocity on one frame, so that a game or a tool can continue from it."""

import json
from pathlib import Path
from typing import Any

from bpy.types import Scene

from ..core.errors import InputError
from ..core.motion.doll import State
from ..core.motion.transforms import to_quaternions
from ..core.rules import OwnerState
from .acting.director import Director
from .acting.scenery import Piece
from .clock import first_frame, last_frame
from .headless.outputs import write_whole
from .playback.plan import directed
from .playback.session import working

VERSION = 1


def take_snapshots(scene: Scene, frames: list[int]) -> list[dict[str, Any]]:
    """Return JSON-ready data for each frame, in world space, metres, kilograms, seconds and radians."""
    for frame in frames:
        if not first_frame(scene) <= frame <= last_frame(scene):
            raise InputError(
                f"snapshot: frame {frame} is outside the shot. "
                f"Choose one from {first_frame(scene)} to {last_frame(scene)}."
            )
    with working(scene), directed(scene) as (plan, director, _):
        history, found = plan.history, []
        for frame in frames:
            time = history.clock.time_at(frame)
            states = {owner.name: history.state(owner.name, time) for owner in plan.scenario.owners}
            head = {
                "version": VERSION,
                "frame": frame,
                "time": time,
                "gravity": director.arena.gravity.tolist(),
            }
            found.append(head | _contents(director, states, frame))
        return found


def write_snapshot(snapshot: dict[str, Any], path: Path) -> None:
    write_whole(path, (json.dumps(snapshot, allow_nan=False) + "\n").encode())


def _contents(director: Director, states: dict[str, OwnerState], frame: int) -> dict[str, Any]:
    troupe, things = director.troupe, director.things
    characters, props = {}, {}
    for name, state in states.items():
        item = troupe.objects[name]
        about = {
            "object": item.name,
            "alive": state.alive,
            "active": state.active,
            "attributes": state.attributes,
        }
        if name in troupe.characters:
            characters[name] = about | {"ragdoll": state.ragdoll, "bodies": _bodies(director, name, frame)}
        else:
            mass = item.rigid_body.mass if item.rigid_body else None
            props[name] = about | {"mass": mass} | _motion(things.state(item, frame), 0)
    loose = [piece for piece in things.loose(frame) if piece.item not in troupe.names]
    debris = [piece for spawn in director.spawns if spawn.event.frame <= frame for piece in spawn.pieces]
    return {
        "characters": characters,
        "props": props,
        "objects": [_piece(director, piece, frame) for piece in loose],
        "debris": [_piece(director, piece, frame) for piece in debris],
    }


def _bodies(director: Director, name: str, frame: int) -> dict[str, Any]:
    performer = director.performer(name)
    if performer is None:
        return {}
    rigging, state, fallen = performer.rigging, performer.state(frame), performer.fallen(frame)
    solids = fallen.doll.solids if fallen else rigging.solids
    return {
        rigging.bone_names[bone]: {"part": hitbox.part or None, "mass": solid.mass} | _motion(state, index)
        for index, (bone, hitbox, solid) in enumerate(
            zip(rigging.solid_bones, rigging.hitboxes, solids, strict=True)
        )
    }


def _piece(director: Director, piece: Piece, frame: int) -> dict[str, Any]:
    director.arena.settle()
    head = {"object": piece.item.name, "mass": piece.actor.doll.solids[piece.solid].mass}
    return head | _motion(director.arena.state(piece.actor, frame), piece.solid)


def _motion(state: State, index: int) -> dict[str, Any]:
    pose = state.poses[index]
    return {
        "position": pose[:3, 3].tolist(),
        "rotation": to_quaternions(pose[:3, :3]).tolist(),
        "linear_velocity": state.linear[index].tolist(),
        "angular_velocity": state.angular[index].tolist(),
    }

"""Updates a scene's effects to match a history, once its motion has been solved."""

from collections import Counter, defaultdict

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...core.math.transforms import compose, translation
from ...core.math.vectors import UP, Array
from ...core.model import Character
from ...core.posing.pose_track import PoseTrack
from ...core.rules import History, cues, log
from ..blender.meshes import deforming_armature
from ..effects import hiding, kick, popups, sounds, values
from ..effects.copies import Template
from ..effects.effect_objects import EffectObjects
from ..effects.hiding import FOR_EVER
from .event_dispatch import EventDispatcher


def apply_effects(dispatcher: EventDispatcher, history: History) -> dict[Object, PoseTrack]:
    """Add, update and remove effects. Returns the pose tracks of the debris."""
    return _EffectWriter(dispatcher, history).apply_effects()


class _EffectWriter:
    def __init__(self, dispatcher: EventDispatcher, history: History) -> None:
        self._dispatcher, self._scene_context, self._history = dispatcher, dispatcher.scene_context, history
        self._store = EffectObjects(dispatcher.scene_context.scene)
        self._hidden: dict[Object, list[tuple[int, int]]] = defaultdict(list)
        self._templates: dict[str, Template] = {}
        self._counts: Counter[str] = Counter()
        self._inactive_since: dict[str, int] = {}

    def apply_effects(self) -> dict[Object, PoseTrack]:
        scene_context, events = self._scene_context, self._history.events
        for event in events:
            match event:
                case cues.Popup():
                    self._popup(event)
                case cues.HitEffect():
                    self._hit_effect(event)
                case cues.ObjectRemoved() | cues.PickedUp() if event.object:
                    self._hide(bpy.data.objects[event.object], event.frame, FOR_EVER)
                case log.ActiveChanged(value=False):
                    self._inactive_since[event.target] = event.frame
                case log.ActiveChanged():
                    self._hide(
                        scene_context.objects[event.target],
                        self._inactive_since.pop(event.target),
                        event.frame,
                    )
        for name, frame in self._inactive_since.items():
            self._hide(scene_context.objects[name], frame, FOR_EVER)
        pose_tracks = self._debris()
        self._values()
        warnings = kick.update(
            self._store, [e for e in events if isinstance(e, cues.CameraKicked)], scene_context.clock
        )
        self._store.sweep()
        warnings += hiding.update(scene_context.scene, self._hidden, scene_context.frames)
        warnings += sounds.update(scene_context.scene, [e for e in events if isinstance(e, cues.SoundPlayed)])
        for warning in warnings:
            scene_context.warn(warning)
        return pose_tracks

    def _key(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind} {self._counts[kind]}"

    def _hide(self, item: Object, first: int, end: int) -> None:
        """Hide the object and its children. An armature stays visible, so that it can be selected."""
        scene_context = self._scene_context
        members = set(scene_context.family(item))
        if item.type == "ARMATURE":
            skins = (
                each
                for each in scene_context.scene.objects
                if each.type == "MESH" and deforming_armature(each) == item
            )
            members.update(skins)
        if name := scene_context.names.get(item):
            state = self._history.state(name, scene_context.clock.time_at(first))
            for held in (
                state.settings.ragdoll.drop
                if isinstance(state.settings, Character) and not state.alive
                else ()
            ):
                members.difference_update(scene_context.family(bpy.data.objects[held]))
        for member in members:
            if member.type != "ARMATURE" and (
                member.type != "EMPTY" or member == item or member.instance_collection
            ):
                self._hidden[member].append((first, end))

    def _show_only(self, items: list[Object], first: int, end: int) -> None:
        for item in items:
            self._hidden[item] += [(-FOR_EVER, first), (end, FOR_EVER)]

    def _frames(self, first: int, seconds: float) -> range:
        return range(
            first, first + min(max(round(seconds * self._scene_context.clock.fps), 1), FOR_EVER // 2)
        )

    def _template(self, name: str) -> Template:
        if name not in self._templates:
            item, scene_context = bpy.data.objects[name], self._scene_context
            self._templates[name] = Template(
                scene_context.family(item), scene_context.animated(item, scene_context.frames[0])
            )
        return self._templates[name]

    def _popup(self, event: cues.Popup) -> None:
        kind, frames = f"popup {event.target}", self._frames(event.frame, popups.SECONDS)
        bounds, count = self._dispatcher.hit_geometry.bounds(event.target, event.frame), self._counts[kind]
        item = popups.show(self._store, self._key(kind), event.amount, frames, bounds, count)
        self._show_only([item], frames.start, frames.stop)

    def _hit_effect(self, event: cues.HitEffect) -> None:
        """Copy the effect to the hit, with its Z axis pointing back along the hit."""
        scene_context, frames = self._scene_context, self._frames(event.frame, event.duration)
        back = -np.array(event.direction) if event.direction else UP
        turn = np.array(Vector(back.tolist()).to_track_quat("Z", "Y").to_matrix())
        origin = scene_context.animated(bpy.data.objects[event.object], scene_context.frames[0])[:3, 3]
        move = compose(turn, self._hit_position(event)) @ translation(-origin)
        copies = self._template(event.object).copy(
            self._store, self._key(f"hit {event.target}"), event.frame, move
        )
        self._show_only(list(copies.values()), frames.start, frames.stop)

    def _hit_position(self, event: cues.HitEffect) -> Array:
        """Return the hit's position, or else the point where a ray in its direction enters the hitbox."""
        hit_geometry = self._dispatcher.hit_geometry
        if event.position is not None:
            return np.array(event.position)
        shapes = hit_geometry.hitboxes(event.target, event.frame)
        shapes = [shape for shape in shapes if shape.body == event.body] or shapes
        middle = shapes[0].middle if len(shapes) == 1 else hit_geometry.centre(event.target, event.frame)
        direction, back = (
            np.array(event.direction or (0, 0, 0), float),
            max((s.radius for s in shapes), default=0),
        )
        met = (shape.distance_along(middle - direction * back, direction, back) for shape in shapes)
        distance = min((each for each in met if each is not None), default=back) if event.direction else back
        return middle + direction * (distance - back)

    def _debris(self) -> dict[Object, PoseTrack]:
        pose_tracks: dict[Object, PoseTrack] = {}
        for spawn in self._dispatcher.spawns:
            event = spawn.event
            key = self._key(f"spawn {event.target} {event.object}")
            copies = self._template(event.object).copy(self._store, key, event.frame, spawn.move)
            self._show_only(list(copies.values()), event.frame, FOR_EVER)
            pose_tracks |= {
                copies[piece.item.name_full]: piece.pose_track(self._scene_context.frames[-1])
                for piece in spawn.pieces
            }
        return pose_tracks

    def _values(self) -> None:
        owners = (owner for owner in self._scene_context.scenario.owners if owner.feedback.keyed_values)
        values.update(
            self._store, self._history, {each.name: self._scene_context.objects[each.name] for each in owners}
        )

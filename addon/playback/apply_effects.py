"""Updates a scene's effects to match its solved shot."""

from collections import Counter, defaultdict

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ...core.math.transforms import compose, translation
from ...core.math.vectors import UP, Array
from ...core.model import Character
from ...core.posing.pose_track import PoseTrack
from ...core.rules import cues, log
from ...core.shot.records import frames_of
from ...core.shot.solve import Solution
from ..blender.generated import is_baked
from ..blender.meshes import deforming_armature
from ..effects import face_keys, hiding, kick, popups, sounds, values
from ..effects.copies import Template
from ..effects.effect_objects import EffectObjects
from ..effects.hiding import FOR_EVER
from ..reading.reader import BlenderReader


def apply_effects(
    scene: Scene, reader: BlenderReader, solution: Solution
) -> tuple[dict[Object, PoseTrack], list[str]]:
    """Add, update and remove effects. Returns the pose tracks of the debris, and any warnings."""
    return _EffectWriter(scene, reader, solution).apply_effects()


class _EffectWriter:
    def __init__(self, scene: Scene, reader: BlenderReader, solution: Solution) -> None:
        self._scene = scene
        self._reader = reader
        self._history = solution.history
        self._placed = solution.effects
        self._owners, self._clock = reader.owners, solution.history.clock
        self._names = {item: name for name, item in reader.owners.items()}
        self._store = EffectObjects(scene)
        self._hidden: dict[Object, list[tuple[int, int]]] = defaultdict(list)
        self._templates: dict[str, Template] = {}
        self._counts: Counter[str] = Counter()
        self._inactive_since: dict[str, int] = {}

    def apply_effects(self) -> tuple[dict[Object, PoseTrack], list[str]]:
        scene, events = self._scene, self._history.events
        faces = {self._reader.find(item): face for item, face in self._placed.faces.items()}
        # A baked character keeps the keys that it has.
        warnings = face_keys.update(scene, faces, list(filter(is_baked, self._names)))
        for popup, bounds in self._placed.popups:
            self._popup(popup, bounds)
        for hit, position in self._placed.hits:
            self._hit_effect(hit, position)
        for event in events:
            match event:
                case cues.ObjectRemoved() | cues.PickedUp() if event.object:
                    self._hide(bpy.data.objects[event.object], event.frame, FOR_EVER)
                case log.ActiveChanged(value=False):
                    self._inactive_since[event.target] = event.frame
                case log.ActiveChanged():
                    self._hide(
                        self._owners[event.target],
                        self._inactive_since.pop(event.target),
                        event.frame,
                    )
        for name, frame in self._inactive_since.items():
            self._hide(self._owners[name], frame, FOR_EVER)
        pose_tracks = self._debris()
        self._values()
        warnings += kick.update(
            self._store, [e for e in events if isinstance(e, cues.CameraKicked)], self._clock
        )
        self._store.sweep()
        warnings += hiding.update(scene, self._hidden, frames_of(self._history.scenario))
        warnings += sounds.update(scene, [e for e in events if isinstance(e, cues.SoundPlayed)])
        return pose_tracks, warnings

    def _key(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind} {self._counts[kind]}"

    def _hide(self, item: Object, first: int, end: int) -> None:
        """Hide the object and its children. An armature stays visible, so that it can be selected."""
        members = set(self._reader.members(item))
        if item.type == "ARMATURE":
            skins = (
                each
                for each in self._scene.objects
                if each.type == "MESH" and deforming_armature(each) == item
            )
            members.update(skins)
        if name := self._names.get(item):
            state = self._history.state(name, self._clock.time_at(first))
            loose = (
                [*state.settings.ragdoll.drop]
                if isinstance(state.settings, Character) and not state.alive
                else []
            )
            drops = (each for each in self._history.events if isinstance(each, cues.Dropped))
            for held in loose + [
                each.object for each in drops if each.target == name and each.frame <= first
            ]:
                members.difference_update(self._reader.members(bpy.data.objects[held]))
        for member in members:
            if member.type != "ARMATURE" and (
                member.type != "EMPTY" or member == item or member.instance_collection
            ):
                self._hidden[member].append((first, end))

    def _show_only(self, items: list[Object], first: int, end: int) -> None:
        for item in items:
            self._hidden[item] += [(-FOR_EVER, first), (end, FOR_EVER)]

    def _frames(self, first: int, seconds: float) -> range:
        return range(first, first + min(max(round(seconds * self._clock.fps), 1), FOR_EVER // 2))

    def _template(self, name: str) -> Template:
        if name not in self._templates:
            family = self._reader.members(bpy.data.objects[name])
            self._templates[name] = Template(family, self._placed.templates[name])
        return self._templates[name]

    def _popup(self, event: cues.Popup, bounds: Array) -> None:
        kind, frames = f"popup {event.target}", self._frames(event.frame, popups.SECONDS)
        count = self._counts[kind]
        item = popups.show(self._store, self._key(kind), event.amount, frames, bounds, count)
        self._show_only([item], frames.start, frames.stop)

    def _hit_effect(self, event: cues.HitEffect, position: Array) -> None:
        """Copy the effect to the hit, with its Z axis pointing back along the hit."""
        frames = self._frames(event.frame, event.duration)
        back = -np.array(event.direction) if event.direction else UP
        turn = np.array(Vector(back.tolist()).to_track_quat("Z", "Y").to_matrix())
        origin = self._placed.templates[event.object][:3, 3]
        move = compose(turn, position) @ translation(-origin)
        copies = self._template(event.object).copy(
            self._store, self._key(f"hit {event.target}"), event.frame, move
        )
        self._show_only(list(copies.values()), frames.start, frames.stop)

    def _debris(self) -> dict[Object, PoseTrack]:
        pose_tracks: dict[Object, PoseTrack] = {}
        for event, move, tracks in self._placed.debris:
            key = self._key(f"spawn {event.target} {event.object}")
            copies = self._template(event.object).copy(self._store, key, event.frame, move)
            self._show_only(list(copies.values()), event.frame, FOR_EVER)
            pose_tracks |= {copies[item.full_name]: track for item, track in tracks.items()}
        return pose_tracks

    def _values(self) -> None:
        owners = (owner for owner in self._history.scenario.owners if owner.feedback.keyed_values)
        values.update(self._store, self._history, {each.name: self._owners[each.name] for each in owners})

"""Makes a scene's effects match a history that a director has acted out."""

from collections import Counter, defaultdict

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...core.model import Character
from ...core.motion.take import Take
from ...core.motion.transforms import UP, Array, compose, translation
from ...core.rules import History, cues, log
from ..effects import hiding, kick, popups, sounds, values
from ..effects.copies import Template
from ..effects.hiding import FOR_EVER
from ..effects.made import Store
from .director import Director


def dress(director: Director, history: History) -> dict[Object, Take]:
    """Add, update and remove effects. Returns the takes of the debris."""
    return _Dresser(director, history).dress()


class _Dresser:
    def __init__(self, director: Director, history: History) -> None:
        self._director, self._troupe, self._history = director, director.troupe, history
        self._store = Store(director.troupe.scene)
        self._hidden: dict[Object, list[tuple[int, int]]] = defaultdict(list)
        self._templates: dict[str, Template] = {}
        self._counts: Counter[str] = Counter()
        self._inactive_since: dict[str, int] = {}

    def dress(self) -> dict[Object, Take]:
        troupe, events = self._troupe, self._history.events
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
                        troupe.objects[event.target], self._inactive_since.pop(event.target), event.frame
                    )
        for name, frame in self._inactive_since.items():
            self._hide(troupe.objects[name], frame, FOR_EVER)
        takes = self._debris()
        self._values()
        warnings = kick.update(
            self._store, [e for e in events if isinstance(e, cues.CameraKicked)], troupe.clock
        )
        self._store.sweep()
        warnings += hiding.update(troupe.scene, self._hidden, troupe.frames)
        warnings += sounds.update(troupe.scene, [e for e in events if isinstance(e, cues.SoundPlayed)])
        for warning in warnings:
            troupe.warn(warning)
        return takes

    def _key(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind} {self._counts[kind]}"

    def _hide(self, item: Object, first: int, end: int) -> None:
        """An armature renders nothing, and stays so that the character can be selected."""
        troupe = self._troupe
        members = set(troupe.family(item))
        if item.type == "ARMATURE":
            skins = (
                each for each in troupe.scene.objects if each.type == "MESH" and each.find_armature() == item
            )
            members.update(skins)
        if name := troupe.names.get(item):
            state = self._history.state(name, troupe.clock.time_at(first))
            for held in (
                state.settings.ragdoll.drop
                if isinstance(state.settings, Character) and not state.alive
                else ()
            ):
                members.difference_update(troupe.family(bpy.data.objects[held]))
        for member in members:
            if member.type != "ARMATURE" and (
                member.type != "EMPTY" or member == item or member.instance_collection
            ):
                self._hidden[member].append((first, end))

    def _show_only(self, items: list[Object], first: int, end: int) -> None:
        for item in items:
            self._hidden[item] += [(-FOR_EVER, first), (end, FOR_EVER)]

    def _frames(self, first: int, seconds: float) -> range:
        return range(first, first + min(max(round(seconds * self._troupe.clock.fps), 1), FOR_EVER // 2))

    def _template(self, name: str) -> Template:
        if name not in self._templates:
            item, troupe = bpy.data.objects[name], self._troupe
            self._templates[name] = Template(troupe.family(item), troupe.animated(item, troupe.frames[0]))
        return self._templates[name]

    def _popup(self, event: cues.Popup) -> None:
        kind, frames = f"popup {event.target}", self._frames(event.frame, popups.SECONDS)
        bounds, count = self._director.sight.bounds(event.target, event.frame), self._counts[kind]
        item = popups.show(self._store, self._key(kind), event.amount, frames, bounds, count)
        self._show_only([item], frames.start, frames.stop)

    def _hit_effect(self, event: cues.HitEffect) -> None:
        """Its Z axis points back along the hit."""
        troupe, frames = self._troupe, self._frames(event.frame, event.duration)
        back = -np.array(event.direction) if event.direction else UP
        turn = np.array(Vector(back.tolist()).to_track_quat("Z", "Y").to_matrix())
        origin = troupe.animated(bpy.data.objects[event.object], troupe.frames[0])[:3, 3]
        move = compose(turn, self._hit_position(event)) @ translation(-origin)
        copies = self._template(event.object).copy(
            self._store, self._key(f"hit {event.target}"), event.frame, move
        )
        self._show_only(list(copies.values()), frames.start, frames.stop)

    def _hit_position(self, event: cues.HitEffect) -> Array:
        """Without one of its own, where a hit from its direction enters the hitbox."""
        sight = self._director.sight
        if event.position is not None:
            return np.array(event.position)
        shapes = sight.hitboxes(event.target, event.frame)
        shapes = [shape for shape in shapes if shape.body == event.body] or shapes
        middle = shapes[0].middle if len(shapes) == 1 else sight.centre(event.target, event.frame)
        direction, back = (
            np.array(event.direction or (0, 0, 0), float),
            max((s.radius for s in shapes), default=0),
        )
        met = (shape.distance_along(middle - direction * back, direction, back) for shape in shapes)
        distance = min((each for each in met if each is not None), default=back) if event.direction else back
        return middle + direction * (distance - back)

    def _debris(self) -> dict[Object, Take]:
        takes: dict[Object, Take] = {}
        for spawn in self._director.spawns:
            event = spawn.event
            key = self._key(f"spawn {event.target} {event.object}")
            copies = self._template(event.object).copy(self._store, key, event.frame, spawn.move)
            self._show_only(list(copies.values()), event.frame, FOR_EVER)
            takes |= {
                copies[piece.item.name_full]: piece.take(self._troupe.frames[-1]) for piece in spawn.pieces
            }
        return takes

    def _values(self) -> None:
        owners = (owner for owner in self._troupe.scenario.owners if owner.feedback.keyed_values)
        values.update(
            self._store, self._history, {each.name: self._troupe.objects[each.name] for each in owners}
        )

"""Loads a scenario's characters and props into the scene and positions them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import radians
from typing import TypeVar

import bpy
from bpy.types import Action, Object, Scene
from mathutils import Euler, Matrix

from ...core.damaged_files import find_damage
from ...core.errors import InputError, suggest
from ...core.model import Character, Owner, PerformanceSettings, Prop, Scenario
from ...core.model.declare import Record, Refers, renamed
from ...core.model.objects import SceneObject
from ...core.names import matching_name, normalized, unnumbered
from ...core.scenario.check import at_item, at_key, refuse
from .. import data
from ..blender.clock import frame_rate
from ..blender.meshes import deforming_armature
from ..io.blend_files import Contents, import_file
from ..mannequin import add_mannequins
from .actions import find_action, play_action, retime
from .clip_files import with_library
from .objects import add_object, make_rigid, shape_mesh

CRATE_MASS = 20.0
CRATE_COLOR = (0.45, 0.25, 0.1)

R = TypeVar("R", bound=Record)


@contextmanager
def blaming(where: str, key: str = "") -> Iterator[None]:
    """Say which key of the scenario an `InputError` comes from."""
    try:
        yield
    except InputError as error:
        raise refuse(at_key(where, key) if key else where, str(error)) from None


def listed_owners(scenario: Scenario) -> list[tuple[str, Owner]]:
    """List each character and prop, paired with its place in the scenario for error messages."""
    lists = (("character", scenario.characters), ("prop", scenario.props))
    return [(at_item(key, i, each.name), each) for key, owners in lists for i, each in enumerate(owners)]


class CharacterLoader:
    """Adds characters and props to a scene that has just been opened."""

    def __init__(self, scene: Scene, characters: Sequence[Character] = ()) -> None:
        """The mannequins among the `characters` are made at once, which is quicker than one by one."""
        self.scene = scene
        self.warnings: list[str] = []
        # Imports may reuse these names, but `object` and `action` never mean another owner's import.
        self._scene_objects = {item.name: item for item in scene.objects}
        self._scene_actions: list[Action] = list(bpy.data.actions)
        self._taken: dict[Object, str] = {}
        self._owners: dict[str, Object] = {}
        self._contents: dict[str, Contents] = {}
        self._added: dict[str, Object] = {}
        names = [each.name for each in characters if not (each.object or each.file)]
        self._mannequins = dict(zip(names, add_mannequins(scene, names), strict=True))

    def find_object(self, name: str, owner: str = "") -> Object:
        """Find the object that a scenario names, even if Blender added a number to its name on import."""
        imports = [self._contents[owner]] if owner else []
        imported = [item for contents in (*imports, *self._contents.values()) for item in contents.objects]
        known = {unnumbered(item.name): item for item in reversed(imported)}
        known = {item.name: item for item in bpy.data.objects} | known
        known |= self._owners | self._scene_objects | self._added
        name = matching_name(name, known)
        if name not in known:
            raise InputError(f"there is no object {name!r}. {suggest(name, known)}")
        return known[name]

    def resolved(self, record: R, where: str) -> R:
        """Return a copy of the record that uses Blender's names for its objects and actions."""
        owner = record.name if isinstance(record, Owner) else ""

        def object_name(key: str, name: str) -> str:
            with blaming(where or key, key if where else ""):
                return self.find_object(name, owner).name

        def action_name(key: str, name: str) -> str:
            with blaming(where, key):
                actions = self._contents[owner].actions + self._scene_actions
                return find_action(self._owners[owner], name, actions).name

        if isinstance(record, Character):
            record = replace(record, performance=self._with_clips(record, where))
        return renamed(renamed(record, Refers.OBJECT, object_name), Refers.ACTION, action_name)

    def _with_clips(self, character: Character, where: str) -> PerformanceSettings:
        item = self._owners[character.name]
        stored = data.read_owner(item) if data.is_owner(item) else None
        clips = stored.performance.clips if isinstance(stored, Character) else ()
        with blaming(where, "performance"):
            settings, found = with_library(character.performance, clips)
        self.warnings += [note for note in found.notes if note not in self.warnings]
        return settings

    def resolved_scenario(self, scenario: Scenario) -> Scenario:
        """Apply `resolved` to the scenario's events and scene-wide settings."""
        events = [
            self.resolved(each, at_item("event", i, each.type)) for i, each in enumerate(scenario.events)
        ]
        return replace(self.resolved(scenario, ""), events=tuple(events))

    def add(self, owner: Owner, where: str) -> Object:
        self._note_damaged_sounds(owner)
        if isinstance(owner, Character):
            return self._add_character(owner, where)
        assert isinstance(owner, Prop)
        return self._add_prop(owner, where)

    def add_object(self, spec: SceneObject, index: int, *, is_template: bool) -> None:
        """Add one of the scenario's `[[object]]` entries. The scene must be on its first frame."""
        where = at_item("object", index, spec.name)
        with blaming(where, "parent"):
            parent = self.find_object(spec.parent) if spec.parent else None
        with blaming(where):
            self._added[spec.name] = add_object(self.scene, spec, parent, is_template=is_template)

    def _add_character(self, character: Character, where: str) -> Object:
        """Load, animate and place a character, and return its armature."""
        if character.object:
            with blaming(where, "object"):
                armature = self._scene_armature(character)
            contents = Contents(self._with_dependants(armature), [])
        elif character.file:
            with blaming(where, "file"):
                contents = import_file(self.scene, character.file)
            with blaming(where, "armature" if character.armature else "file"):
                armature = _choose_armature(contents.objects, character)
        else:
            armature, skin, actions = (
                self._mannequins.get(character.name) or add_mannequins(self.scene, [character.name])[0]
            )
            contents = Contents([armature, skin], actions)
        # Objects attached to a scene file's armature have their own animation, which must stay as it is.
        companions = [] if character.object else contents.objects
        with blaming(where, "action"):
            if character.action:
                play_action(armature, character.action, contents.actions + self._scene_actions, companions)
            retime(character, armature, companions)
        self._note_frame_rate(character, armature, contents)
        self._place(character, contents.objects)
        self._owners[character.name], self._contents[character.name] = armature, contents
        return armature

    def _add_prop(self, prop: Prop, where: str) -> Object:
        """Load and place a prop, and return the object that stands for it."""
        if prop.object:
            with blaming(where, "object"):
                item = self._take(self._scene_object(prop.object), prop)
            objects = self._with_dependants(item)
        elif prop.file:
            with blaming(where, "file"):
                objects = import_file(self.scene, prop.file).objects
                item = self._whole(prop, objects)
            objects = list(dict.fromkeys([item, *objects]))
        else:
            item = self._link(prop.name, shape_mesh(prop.name, prop.size, CRATE_COLOR))
            item.matrix_basis = _matrix(prop) @ Matrix.Translation((0, 0, prop.size[2] / 2))
            objects = [item]
        if prop.object or prop.file:
            self._place(prop, objects)
        mass = prop.mass if prop.object or prop.file or prop.mass is not None else CRATE_MASS
        if mass is not None:
            make_rigid(self.scene, [item] if item.type == "MESH" else objects, mass)
        self._owners[prop.name], self._contents[prop.name] = item, Contents(objects, [])
        return item

    def _scene_object(self, name: str) -> Object:
        if not self._scene_objects:
            raise InputError(f"there is no object {name!r}. Name the file that holds it as scene.file.")
        name = matching_name(name, self._scene_objects)
        if name not in self._scene_objects:
            raise InputError(f"the scene file has no object {name!r}. {suggest(name, self._scene_objects)}")
        return self._scene_objects[name]

    def _scene_armature(self, character: Character) -> Object:
        item = self._scene_object(character.object)
        armature = item if item.type == "ARMATURE" else deforming_armature(item)
        if armature is None:
            raise InputError(f"{item.name!r} has no armature. Name an armature, or make this a [[prop]].")
        return self._take(armature, character)

    def _take(self, item: Object, owner: Owner) -> Object:
        if self._taken.setdefault(item, owner.name) != owner.name:
            raise InputError(f"{item.name!r} is already {self._taken[item]}. Give each its own object.")
        if item.library:
            raise InputError(f"{item.name!r} is linked from a library. Make a library override of it first.")
        return item

    def _with_dependants(self, item: Object) -> list[Object]:
        skins = [other for other in self._scene_objects.values() if deforming_armature(other) == item]
        return list(dict.fromkeys([item, *item.children_recursive, *skins]))

    def _whole(self, prop: Prop, objects: Sequence[Object]) -> Object:
        """Return the file's mesh if it has just one. Otherwise parent its objects to a new empty."""
        meshes = [item for item in objects if item.type == "MESH"]
        if not meshes:
            raise InputError(f"{prop.file} has no mesh. Give a file with something to hit.")
        if len(meshes) == 1:
            return meshes[0]
        parent = self._link(prop.name, None)
        for item in objects:
            if item.parent is None:
                _adopt(parent, item)
        return parent

    def _link(self, name: str, mesh: bpy.types.Mesh | None) -> Object:
        item = bpy.data.objects.new(name, mesh)
        self.scene.collection.objects.link(item)
        return item

    def _place(self, owner: Owner, objects: Sequence[Object]) -> None:
        """Move the objects through a parent, since their own transforms may be animated."""
        matrix = _matrix(owner)
        if matrix == Matrix.Identity(4):
            return
        members = set(objects)
        holder = None
        for item in objects:
            if item.parent is None:
                holder = holder or self._link(f"{owner.name} Placement", None)
                holder.matrix_world = matrix
                _adopt(holder, item)
            elif item.parent not in members:
                # The object keeps the artist's parent, so the move goes into its parent inverse matrix.
                bpy.context.view_layer.update()
                frame = item.matrix_world @ item.matrix_basis.inverted_safe()
                item.matrix_parent_inverse @= frame.inverted_safe() @ matrix @ frame

    def _note_damaged_sounds(self, owner: Owner) -> None:
        feedback = owner.feedback
        for path in dict.fromkeys((*feedback.damage_sounds, *feedback.heal_sounds, *feedback.death_sounds)):
            if damage := find_damage(path):
                self.warnings.append(f"The sound {path} {damage}")

    def _note_frame_rate(self, character: Character, armature: Object, contents: Contents) -> None:
        action = armature.animation_data.action if armature.animation_data else None
        if contents.fps and action and character.action_speed == 1:
            fps = frame_rate(self.scene)
            self.warnings.append(
                f"{character.name}'s file is at {contents.fps:.5g} fps and plays frame for frame "
                f"at {fps:.5g}. For its own pace, set action_speed = {contents.fps / fps:.5g}."
            )


def _adopt(parent: Object, child: Object) -> None:
    child.parent = parent
    child.matrix_parent_inverse.identity()


def _choose_armature(objects: Sequence[Object], character: Character) -> Object:
    armatures = {item.name: item for item in objects if item.type == "ARMATURE"}
    if not armatures:
        raise InputError(f"{character.file} has no armature. Give a rigged model, or make this a [[prop]].")
    if wanted := normalized(character.armature):
        # The import numbers a name that the scene already has.
        named = [name for name in sorted(armatures) if wanted in map(normalized, (name, unnumbered(name)))]
        if not named:
            raise InputError(f"{character.file} has no armature {wanted!r}. {suggest(wanted, armatures)}")
        return armatures[named[0]]
    # A control rig's file also holds the metarig, which moves no mesh.
    movers = {deforming_armature(item) or item.parent for item in objects if item.type == "MESH"}
    candidates = [item for item in armatures.values() if item in movers] or list(armatures.values())
    if len(candidates) > 1:
        names = ", ".join(repr(item.name) for item in candidates)
        raise InputError(f"{character.file} has several armatures: {names}. Choose one with armature.")
    return candidates[0]


def _matrix(owner: Owner) -> Matrix:
    turn = Euler([radians(angle) for angle in owner.rotation])
    return Matrix.LocRotScale(owner.location, turn, (owner.scale,) * 3)

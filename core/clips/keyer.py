"""Turns one character's motions into the keys of its clips. A `Keyer` is sent to batch workers as text."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..digest import digest
from ..math.transforms import inverted, moved, translation
from ..math.vectors import LEVEL, UP, Array, unit
from ..model.export import RootMotion, Start
from .hierarchy import world_matrices
from .motion import Motion, RestSkeleton, shifted, way_to_origin, with_root_motion
from .tracks import Clip, Nodes, NodeTrack, ShapeTrack, Track, node_tracks, resampled, shape_track


@dataclass(frozen=True, eq=False)
class Keyer:
    figure: RestSkeleton
    nodes: Nodes
    euler: bool  # the file's readers interpolate angles
    start: Start
    root_motion: RootMotion
    tolerance: float
    root: int = -1  # a joint above the bones that is no bone in Blender
    ground: float = 0.0  # how far the character was lifted in the scene
    parts: dict[str, int] = field(default_factory=dict)  # each mesh object's node
    part_offsets: dict[str, Array] = field(default_factory=dict)  # from each of them to its node
    fps: int | None = None  # of the clips, where that is not the scene's

    def shift(self, motion: Motion) -> Array:
        """What is added to positions in the scene to give those in the clip, before `nodes.from_scene`."""
        if self.start is Start.SCENE:
            return np.zeros(3)
        return way_to_origin(motion, self.figure) - UP * (0.0 if self.figure.roots else self.ground)

    def clip(self, motion: Motion, lead: Array | None = None) -> Clip:
        """Key a motion. `lead` is the first pose of a clip that this one follows.

        Both are then moved alike, so that a get-up begins exactly where its knockdown ends.
        """
        count = len(motion.bones)
        if lead is not None:
            motion = motion.take([0, *range(count)])
            motion.bones[0] = lead
        if self.start is Start.ORIGIN:
            root_home = self.root_motion is not RootMotion.BAKED
            motion = shifted(motion, self.figure, self.shift(motion), root_home=root_home)
        motion = with_root_motion(motion, self.figure, self.root_motion).take(range(-count, 0))
        steps = self.steps(motion)
        poses = resampled(self._poses(motion), self.nodes, steps) if self.fps else self._poses(motion)
        tracks: list[Track] = [*node_tracks(poses, self.nodes, self.tolerance, euler=self.euler)]
        for name, keys in motion.shapes.items():
            if name in self.parts:
                for key, values in keys.items():
                    tracks.append(shape_track(self.parts[name], key, np.interp(steps, range(count), values)))
        return self.clip_of(motion, tracks)

    def clip_of(self, motion: Motion, tracks: list[Track]) -> Clip:
        return Clip(motion.name, self.fps or motion.fps, len(self.steps(motion)) - 1, tracks)

    def steps(self, motion: Motion) -> Array:
        """The motion's frame on each frame of its clip. The last pose is held until a whole frame."""
        last, stride = len(motion.bones) - 1, motion.fps / (self.fps or motion.fps)
        return np.minimum(np.arange(math.ceil(round(last / stride, 4)) + 1) * stride, last)

    def _poses(self, motion: Motion) -> dict[int, Array]:
        """Return the world matrices in the file of the nodes that get keys.

        Each node copies its bone's change from the rest pose, so the file's choice of axes does not matter.
        """
        figure, nodes, to_file = self.figure, self.nodes, self.nodes.from_scene
        rest = world_matrices(nodes.parents, nodes.local)
        changes = to_file @ motion.bones @ inverted(to_file @ figure.rest)
        posed = ((nodes.bones[name], bone) for bone, name in enumerate(figure.names) if name in nodes.bones)
        poses = {node: changes[:, bone] @ rest[node] for node, bone in posed}
        if self.root >= 0:
            travel = (motion.bones[:, figure.pelvis, :3, 3] - figure.rest[figure.pelvis, :3, 3]) * LEVEL
            slide = translation(travel * (self.root_motion is RootMotion.ROOT))
            poses[self.root] = to_file @ slide @ inverted(to_file) @ rest[self.root]
        for name, matrices in motion.props.items():
            if name in self.parts:
                poses[self.parts[name]] = to_file @ matrices @ self.part_offsets[name]
        return poses

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the settings, which is the same in the main process and in its workers."""
        return digest(self.pack())

    def pack(self) -> str:
        return _text(asdict(self))

    @classmethod
    def unpack(cls, text: str) -> "Keyer":
        values = _values(text)
        kinds = {"start": Start(values["start"]), "root_motion": RootMotion(values["root_motion"])}
        return cls(
            **values | kinds | {"figure": RestSkeleton(**values["figure"]), "nodes": Nodes(**values["nodes"])}
        )


def pack_tracks(tracks: list[Track]) -> str:
    return _text([vars(track) for track in tracks])


def unpack_tracks(text: str) -> list[Track]:
    return [(ShapeTrack if "shape" in values else NodeTrack)(**values) for values in _values(text)]


def pack_attachments(motion: Motion) -> str:
    """Return the motion's props and shape keys as text."""
    return _text([motion.props, motion.shapes])


def with_attachments(motion: Motion, text: str) -> Motion:
    props, shapes = _values(text)
    return replace(motion, props=props, shapes=shapes)


def _text(value: object) -> str:
    """Return the value as JSON. Python writes floats at full precision, so nothing is lost."""
    return json.dumps(value, default=lambda array: {"array": array.tolist()})


def _values(text: str) -> Any:
    def restored(table: dict[str, Any]) -> Any:
        if isinstance(table.get("array"), list):
            return np.array(table["array"])
        return {key: tuple(each) if isinstance(each, list) else each for key, each in table.items()}

    return json.loads(text, object_hook=restored)


@dataclass(frozen=True, eq=False)
class ClipSpace:
    """Takes a motion into the space of its clip: the file's axes and units, as an engine plays it."""

    keyer: Keyer
    motion: Motion
    lead: Array
    """The first pose of the clip that this one follows, as (1, bones, 4, 4), or else no pose at all.

    A get-up is moved just as its knockdown is, so that it begins exactly where that one ends.
    """

    @property
    def _whole(self) -> Motion:
        return replace(self.motion, bones=np.concatenate([self.lead, self.motion.bones]))

    @property
    def shift(self) -> Array:
        return self.keyer.shift(self._whole)

    def clip(self) -> Clip:
        return self.keyer.clip(self.motion, self.lead[0] if len(self.lead) else None)

    def position(self, point: Array, step: int) -> Array:
        """Where a point of the scene is in the clip, this many frames after its start."""
        pelvis = self._whole.bones[:, self.keyer.figure.pelvis, :3, 3]
        travel = (pelvis[len(self.lead) + step] - pelvis[0]) * LEVEL
        is_in_place = self.keyer.root_motion is RootMotion.IN_PLACE
        return moved(self.keyer.nodes.from_scene, point + self.shift - travel * is_in_place)

    def direction(self, direction: Array) -> Array:
        return unit(self.keyer.nodes.from_scene[:3, :3] @ direction)

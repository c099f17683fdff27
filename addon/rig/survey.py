"""Reads an armature and its meshes into a plain `Skeleton`, changing nothing."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.anatomy import Attachment, Skeleton, Skin
from ...core.anatomy.skeleton import Indices
from ...core.errors import InputError
from ...core.math.transforms import moved
from ...core.math.vectors import Array, length
from ...core.shot.units import scaled_world
from ..animation.proxy import proxies_off
from ..animation.sampling import evaluations, matrices
from ..blender.clock import current_frame
from ..blender.meshes import holding_bone, mesh_points, mesh_triangles
from ..blender.units import unit_around
from ..io.source_record import HUMANOID_NAME
from .size import full_size_frame
from .skins import RESHAPING_MODIFIERS, is_deformed, skin_meshes, skinned_cage

Posed = Callable[[bpy.types.Object], bpy.types.Object]  # gives an object as it is on the surveyed frame


_ahead: dict[bpy.types.Object, Skeleton] = {}
Weights = tuple[Indices, Indices, Array]  # a row per weight: vertex, bone, amount


@contextmanager
def surveyed(armatures: Iterable[bpy.types.Object]) -> Iterator[None]:
    """Survey these armatures once, and reuse the results inside the block.

    The block must not change their bones or skin. Surveying after each new ragdoll would make Blender rebuild
    the whole scene's dependency graph each time.
    """
    fresh = [
        item for item in armatures if item.type == "ARMATURE" and item.mode != "EDIT" and item not in _ahead
    ]
    try:
        for armature in fresh:
            with suppress(InputError):  # A later `survey` raises it again, where there is more context.
                _ahead[armature] = survey(armature)
        yield
    finally:
        for armature in fresh:
            _ahead.pop(armature, None)


def survey(armature: bpy.types.Object, ignore: Collection[str] = ()) -> Skeleton:
    """Read the armature's bones and skin, leaving out the objects named in `ignore`.

    A character whose size is animated is read on a frame where it is large, instead of at the playhead.
    """
    if armature in _ahead and not ignore:
        return _ahead[armature]
    depsgraph = bpy.context.evaluated_depsgraph_get()  # also brings the matrices up to date
    meshes = [item for item in skin_meshes([armature])[armature] if item.name not in ignore]
    scene = armature.users_scene[0] if armature.users_scene else None
    frame = full_size_frame(scene, armature) if scene else None
    # Blender does not place or shape an object that is disabled in the viewport.
    if scene and frame is None and not all(item.evaluated_get(depsgraph).is_evaluated for item in meshes):
        frame = current_frame(scene)
    if scene is None or frame is None:
        return _read(armature, meshes, depsgraph, lambda item: item)
    depsgraphs: Any = evaluations(scene, [armature, *meshes], [frame])
    with proxies_off([armature]), closing(depsgraphs):
        private = next(depsgraphs)
        return _read(armature, meshes, private, lambda item: item.evaluated_get(private))


def _read(
    armature: bpy.types.Object, meshes: list[bpy.types.Object], depsgraph: bpy.types.Depsgraph, posed: Posed
) -> Skeleton:
    unit = unit_around(armature)
    world = scaled_world(np.array(posed(armature).matrix_world), unit)
    scale = float(f"{np.cbrt(abs(np.linalg.det(world[:3, :3]))):.5g}")
    if not 1e-9 < scale < np.inf:
        raise InputError(f"{armature.name!r} is scaled to nothing. Give it a scale above 0 on every axis.")
    data: Any = armature.data
    pose_bones: Any = posed(armature).pose.bones if armature.pose else {}
    bones = list(data.bones)  # Blender lists them parents first
    indices = {bone.name: index for index, bone in enumerate(bones)}
    rest = matrices(data.bones, "matrix_local")
    rows = {name: row for row, name in enumerate(pose_bones.keys())}
    pose = matrices(pose_bones, "matrix")[[rows[name] for name in indices]] if bones else rest
    rest[:, :3, 3] *= scale
    pose[:, :3, 3] *= scale
    world[:3, :3] /= scale
    deform = tuple(bone.use_deform for bone in bones)
    from_world = np.linalg.inv(world) @ scaled_world(np.eye(4), unit)
    reader = _SkinReader(armature, depsgraph, posed, indices, deform, rest, pose, from_world)
    for item in meshes:
        reader.add(item)
    return Skeleton(
        names=tuple(indices),
        parents=tuple(indices[bone.parent.name] if bone.parent else -1 for bone in bones),
        rest=rest,
        lengths=np.array([bone.length for bone in bones]) * scale,
        pose=pose,
        world=world,
        deform=deform,
        connected=tuple(bone.use_connect for bone in bones),
        scale=scale,
        skin=reader.skin(),
        humanoid_names=_humanoid_names(data),
    )


def _humanoid_names(data: Any) -> tuple[str, ...]:
    """Each bone's name in a VRM's humanoid map, from our own import or from that of the VRM add-on."""
    names = {bone.name: bone[HUMANOID_NAME] for bone in data.bones if HUMANOID_NAME in bone}
    if vrm := getattr(data, "vrm_addon_extension", None):
        slots = vrm.vrm1.humanoid.human_bones
        names |= {each.node.bone_name: each.bone for each in vrm.vrm0.humanoid.human_bones}
        for name in slots.bl_rna.properties.keys():  # noqa: SIM118 - it is not a dict
            if node := getattr(getattr(slots, name), "node", None):
                names[node.bone_name] = name
    found = tuple(names.get(bone.name, "") for bone in data.bones)
    return found if any(found) else ()


def _snapped(matrix: Array) -> Array:
    """Round away noise that depends on where the armature stands and would change the fall."""
    step = 2.0 ** np.floor(np.log2(np.abs(matrix[:3, :3]).max() * 1e-4 + 1e-30))
    snapped = np.round(matrix / step) * step + 0.0
    snapped[:3, 3], snapped[3] = matrix[:3, 3].round(4) + 0.0, (0, 0, 0, 1)
    return snapped


def _coordinates(mesh: Any, matrix: Array) -> Array:
    return mesh_points(mesh) @ matrix[:3, :3].T + matrix[:3, 3]


def _weight_table(mesh: Any) -> Array:
    """Return a row of vertex, group and amount for each weight.

    Weights have no `foreach_get`, and BMesh is the quickest way to read them.
    """
    work: Any = bmesh.new()
    try:
        work.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = work.verts.layers.deform.active
        found = [vertex[layer].items() for vertex in work.verts] if layer else []
    finally:
        work.free()
    pairs = np.fromiter(chain.from_iterable(chain.from_iterable(found)), np.float64).reshape(-1, 2)
    return np.column_stack([np.repeat(np.arange(len(found)), [len(each) for each in found]), pairs])


class _SkinReader:
    """Collects the rest positions and weights of the meshes that an armature moves."""

    def __init__(
        self,
        armature: bpy.types.Object,
        depsgraph: bpy.types.Depsgraph,
        posed: Posed,
        indices: dict[str, int],
        deform: tuple[bool, ...],
        rest: Array,
        pose: Array,
        from_world: Array,
    ) -> None:
        self.armature, self.depsgraph, self.from_world = armature, depsgraph, from_world
        self.posed, self.indices, self.deform = posed, indices, deform
        self.moves = pose @ np.linalg.inv(rest)
        self.points: list[Array] = []
        self.weights: list[Weights] = []
        self.attachments: list[Attachment] = []
        self.count = 0

    def add(self, item: Any) -> None:
        if is_deformed(item, self.armature) and self._add_skinned(item):
            return
        bone = self.indices.get(holding_bone(item, self.armature) or "", -1)
        if bone >= 0:
            self._add_rigid(item, bone)

    def skin(self) -> Skin:
        if not self.points:
            return Skin()
        vertices, bones, weights = (np.concatenate(column) for column in zip(*self.weights, strict=True))
        starts = tuple(np.cumsum([0, *map(len, self.points[:-1])]).tolist())
        return Skin(np.concatenate(self.points), vertices, bones, weights, tuple(self.attachments), starts)

    def _store(self, points: Array, weights: Weights) -> None:
        self.points.append(points)
        self.weights.append((weights[0] + self.count, weights[1], weights[2]))
        self.count += len(points)

    def _add_rigid(self, item: Any, bone: int) -> None:
        if abs(np.linalg.det(self.moves[bone])) < 1e-9:
            return  # hidden by scaling its bone to nothing
        matrix = np.linalg.inv(self.moves[bone]) @ self.from_world @ np.array(self.posed(item).matrix_world)
        points = _coordinates(item.evaluated_get(self.depsgraph).data, _snapped(matrix))
        count = len(points)
        if count:
            self.attachments.append(Attachment(item.name, bone, self.count, self.count + count))
            self._store(points, (np.arange(count), np.full(count, bone), np.ones(count)))

    def _add_skinned(self, item: Any) -> bool:
        cage = skinned_cage(item, self.armature)
        mesh, is_posed, weights = self._shown_mesh(item, needs_weights=cage is None)
        points = self._placed(item, mesh)
        if cage is not None:
            weights = self._with_cage_weights(points, weights, cage, is_posed=is_posed)
        vertices, bones, amounts = weights
        if not len(vertices):
            return False
        used, vertices = np.unique(vertices, return_inverse=True)
        weights = vertices, bones, amounts / np.bincount(vertices, amounts)[vertices]
        self._store(self._unposed(points[used], weights) if is_posed else points[used], weights)
        return True

    def _placed(self, item: Any, mesh: Any) -> Array:
        return _coordinates(mesh, _snapped(self.from_world @ np.array(self.posed(item).matrix_world)))

    def _shown_mesh(self, item: Any, *, needs_weights: bool = True) -> tuple[Any, bool, Weights]:
        """Return the mesh with the shape that is shown, whether that mesh is posed, and its weights."""
        evaluated = item.evaluated_get(self.depsgraph)
        keys = item.data.shape_keys.key_blocks[1:] if item.data.shape_keys else []
        if evaluated.is_evaluated and (
            any(mod.show_viewport and mod.type in RESHAPING_MODIFIERS for mod in item.modifiers)
            or any(key.value and not key.mute for key in keys)
        ):
            weights = self._read_weights(item, evaluated.data)
            if len(weights[0]) or not needs_weights:  # geometry nodes can lose the vertex groups
                is_posed = all(mod.show_viewport for mod in item.modifiers if mod.type == "ARMATURE")
                return evaluated.data, is_posed, weights
        return item.data, False, self._read_weights(item, item.data)

    def _with_cage_weights(self, points: Array, own: Weights, cage: Any, *, is_posed: bool) -> Weights:
        """Add the cage's weights for the points that have none of their own."""
        mesh, is_cage_posed, (vertices, bones, amounts) = self._shown_mesh(cage)
        free = np.setdiff1d(np.arange(len(points)), own[0])
        if not (len(free) and len(vertices) and len(mesh.polygons)):
            return own
        amounts = amounts / np.bincount(vertices, amounts)[vertices]
        corners = self._placed(cage, mesh)
        used, rows = np.unique(vertices, return_inverse=True)
        if is_cage_posed and not is_posed:
            corners[used] = self._unposed(corners[used], (rows, bones, amounts))
        elif is_posed and not is_cage_posed:
            pulls = moved(self.moves[bones], corners[vertices]) * amounts[:, None]
            corners[used] = np.stack([np.bincount(rows, column) for column in pulls.T], axis=1)
        lent = borrow_weights(points[free], corners, mesh_triangles(mesh), (vertices, bones, amounts))
        return np.append(own[0], free[lent[0]]), np.append(own[1], lent[1]), np.append(own[2], lent[2])

    def _read_weights(self, item: Any, mesh: Any) -> Weights:
        bones = [self.indices.get(group.name, -1) for group in item.vertex_groups]
        lookup = np.array([bone if bone >= 0 and self.deform[bone] else -1 for bone in bones] + [-1])
        table = _weight_table(mesh)
        owners = lookup[np.minimum(table[:, 1].astype(np.intp), len(bones))]
        keep = (owners >= 0) & (table[:, 2] > 1e-4)
        return table[keep, 0].astype(np.intp), owners[keep], table[keep, 2]

    def _unposed(self, points: Array, weights: Weights) -> Array:
        """Move posed points back to the rest pose.

        A mirrored or subdivided mesh exists only in its evaluated, posed form.
        """
        vertices, bones, amounts = weights
        columns = self.moves[:, :3].reshape(-1, 12).T
        blends = np.stack([np.bincount(vertices, amounts * column[bones]) for column in columns], axis=1)
        blends = blends.reshape(-1, 3, 4)
        # In a strong twist the blended matrix collapses. There, the bone with the most weight is a better
        # guess.
        order = np.argsort(amounts)
        strongest = np.zeros(len(points), np.intp)
        strongest[vertices[order]] = bones[order]
        collapsed = np.abs(np.linalg.det(blends[:, :, :3])) < 0.2
        blends[collapsed] = self.moves[strongest[collapsed], :3]
        blends[np.abs(np.linalg.det(blends[:, :, :3])) < 1e-9] = np.eye(4)[:3]
        return np.linalg.solve(blends[:, :, :3], (points - blends[:, :, 3])[:, :, None])[:, :, 0]


def borrow_weights(points: Array, cage: Array, triangles: Indices, weights: Weights) -> Weights:
    """Return, for each point, the cage's weights at the nearest spot on its surface."""
    tree: Any = BVHTree.FromPolygons(cage.tolist(), triangles.tolist())
    nearest = [tree.find_nearest(point) for point in points.tolist()]
    corners = triangles[[found[2] or 0 for found in nearest]]
    arms = cage[corners] - np.array([found[0] or (0, 0, 0) for found in nearest])[:, None]
    areas = length(np.cross(np.roll(arms, 1, axis=1), np.roll(arms, 2, axis=1))) + 1e-18
    shares = (areas / areas.sum(1, keepdims=True)).ravel()

    # The rows are sorted by vertex, so each corner's weights are one run of them.
    vertices, bones, amounts = weights
    starts = np.searchsorted(vertices, corners.ravel())
    counts = np.searchsorted(vertices, corners.ravel(), side="right") - starts
    corner = np.repeat(np.arange(len(counts)), counts)
    rows = starts[corner] + np.arange(len(corner)) - (np.cumsum(counts) - counts)[corner]
    stride = int(bones.max()) + 1
    keys, slots = np.unique(corner // 3 * stride + bones[rows], return_inverse=True)
    sums = np.bincount(slots, amounts[rows] * shares[corner]).astype(float)
    kept = sums > 1e-4
    return keys[kept] // stride, keys[kept] % stride, sums[kept]

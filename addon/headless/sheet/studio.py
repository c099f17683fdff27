"""Renders copies of the evaluated meshes in a temporary scene.

The artist's camera, render settings and handlers are therefore neither used nor changed.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import radians
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh, Object, Scene
from mathutils import Matrix, Vector

from ....core.math.vectors import Array
from ...blender.compat import new_material
from ...blender.meshes import fill_mesh, world_bounds, world_points
from ...blender.progress import checkpoint, quiet
from ...blender.scratch import Scratch, scratch_scene
from ...io.temporary import temporary_folder
from ...rig.floor import find_floor
from ...rig.skins import wearing_bone
from .opengl import has_opengl
from .pictures import Picture, load

TILE_WIDTH, TILE_HEIGHT = 400, 320
LENS, SENSOR = 70.0, 36.0
ELEVATION, OBLIQUITY = radians(20), radians(25)
MARGIN = 1.1
SKY = (0.4, 0.45, 0.52)
PALE, BODY_COLOUR = (0.8, 0.8, 0.8), (0.8, 0.42, 0.2)
FLOOR_COLOURS = ((0.72, 0.74, 0.77, 1.0), (0.62, 0.64, 0.68, 1.0))
FLOOR_SQUARES = 60
DARK, RED = (0.02, 0.02, 0.02, 1.0), (0.5, 0.01, 0.01, 1.0)  # behind a label


def photograph(
    scene: Scene,
    armatures: Sequence[Object],
    frames: Sequence[int],
    *,
    small: bool = False,
    along: Sequence[float] | None = None,
    labels: Sequence[str] = (),
    is_flagged: bool = False,
) -> list[Picture]:
    """Render each frame, at half size if `small` is set. The scene is left on the last of the frames.

    The direction `along` points to the right in the pictures. Without it, the camera chooses its own side.
    The first pictures get the `labels`, which are red if `is_flagged`.
    """
    with scratch_scene() as scratch, temporary_folder() as folder:
        studio = Studio(scratch, scene, armatures, frames, along)
        if small:
            scratch.scene.render.resolution_percentage = 50
            scratch.scene.display.shading.show_shadows = False
        pictures = []
        for frame, label in zip_longest(frames, labels, fillvalue=""):
            _stamp(scratch.scene, label, 11 if small else 18, RED if is_flagged else DARK)
            pictures.append(load(studio.shoot(int(frame), folder)))
        return pictures


def _stamp(scene: Any, text: str, size: int, background: tuple[float, ...]) -> None:
    """Have Blender write this text, and no other, on a render. A marker's name goes bottom left."""
    render = scene.render
    for setting in dir(render):
        if setting.startswith("use_stamp"):
            setattr(render, setting, bool(text) and setting in ("use_stamp", "use_stamp_marker"))
    scene.timeline_markers.clear()
    scene.timeline_markers.new(text, frame=scene.frame_current)
    render.stamp_font_size = size
    render.stamp_foreground, render.stamp_background = (1, 1, 1, 1), background


class Studio:
    """Renders frames of `source` from one camera that sees the armatures on all of `frames`."""

    def __init__(
        self,
        scratch: Scratch,
        source: Scene,
        armatures: Sequence[Object],
        frames: Sequence[int],
        along: Sequence[float] | None = None,
    ) -> None:
        self._scratch, self._scene, self._source = scratch, scratch.scene, source
        self._materials: dict[tuple[float, ...], Material] = {}
        shown = [item for item in source.objects if item.type == "MESH" and _renders(item)]
        self._skins = {
            armature: [item for item in shown if wearing_bone(item, armature) is not None]
            for armature in armatures
        }
        self._unseen: set[Object | None] = {
            bone.custom_shape for item in source.objects if item.pose for bone in item.pose.bones
        }
        outlines = [self._outline(frame) for frame in frames]
        height = self._floor_height(outlines)
        if height is not None:
            self._add_floor(np.concatenate(outlines), height)
        self._set_up_render(self._add_camera(outlines, _lying_line(outlines) if along is None else along))

    def shoot(self, frame: int, folder: Path) -> Path:
        """Render a frame to a PNG in the folder."""
        checkpoint()
        self._source.frame_set(frame)
        path = folder / "tile.png"
        self._scene.render.filepath = str(path)
        copies: list[ID] = []
        try:
            for mesh, matrix in list(self._visible_meshes()):
                item = bpy.data.objects.new("Sheet", mesh)
                copies += [item, mesh]
                item.matrix_world = matrix
                self._scene.collection.objects.link(item)
            with quiet():
                bpy.ops.render.render(write_still=True, scene=self._scene.name)
        finally:
            bpy.data.batch_remove(copies)
        return path

    def _add(self, data: Any) -> Object:
        item = self._scratch.own(bpy.data.objects.new(data.name, self._scratch.own(data)))
        self._scene.collection.objects.link(item)
        return item

    def _depsgraph(self) -> bpy.types.Depsgraph:
        with bpy.context.temp_override(scene=self._source, view_layer=self._source.view_layers[0]):
            return bpy.context.evaluated_depsgraph_get()

    def _visible_meshes(self) -> Iterator[tuple[Mesh, Matrix]]:
        skins = {skin for own in self._skins.values() for skin in own}
        for instance in self._depsgraph().object_instances:
            item: Any = instance.object
            if item.type == "MESH" and _renders(item.original) and item.original not in self._unseen:
                mesh = self._painted(bpy.data.meshes.new_from_object(item), item.original in skins)
                yield mesh, instance.matrix_world.copy()
        for armature, own in self._skins.items():
            if not own:
                yield (
                    self._painted(_stick_figure(armature), True),
                    armature.matrix_world.copy(),
                )

    def _painted(self, mesh: Mesh, is_body: bool) -> Mesh:
        """Give the mesh plain materials. A body in Blender's default grey is tinted to stand out."""
        if not mesh.materials:
            mesh.materials.append(None)
        for index, material in enumerate(mesh.materials):
            colour = material.diffuse_color[:3] if material else PALE
            is_pale = min(colour) >= min(PALE) - 0.01
            mesh.materials[index] = self._material(BODY_COLOUR if is_body and is_pale else colour)
        return mesh

    def _material(self, colour: Any) -> Material:
        """Return a plain, opaque material, so that missing textures or transparency cannot hide anything."""
        key = (*colour[:3], 1.0)
        if key not in self._materials:
            self._materials[key] = self._scratch.own(new_material("Sheet", key, roughness=0.6))
        return self._materials[key]

    def _outline(self, frame: int) -> Array:
        """World-space points that the picture of this frame must hold."""
        checkpoint()
        self._source.frame_set(frame)
        depsgraph = self._depsgraph()
        clouds = []
        for armature, skins in self._skins.items():
            clouds += [world_points(skin.evaluated_get(depsgraph)) for skin in skins]
            if not skins:
                ends = [end for stick in _sticks(armature) for end in stick]
                clouds.append(np.array([armature.matrix_world @ end for end in ends]))
        return np.concatenate(clouds)

    def _floor_height(self, outlines: Sequence[Array]) -> float | None:
        """Return the height for the chequered floor, or None if the scene has ground of its own."""
        floor = find_floor(self._source)
        if floor and floor.matrix_world.col[2].xy.length < 1e-6:
            self._unseen.add(floor)
            return float(world_bounds(floor)[1, 2])
        middle = outlines[-1].mean(axis=0)
        bodies = {skin for own in self._skins.values() for skin in own}
        for item in set(self._source.objects) - bodies - self._unseen:
            if item.type == "MESH" and _renders(item):
                low, high = world_bounds(item)
                if (low <= middle).all() and (middle[:2] <= high[:2]).all():
                    return None
        return float(np.median([outline[:, 2].min() for outline in outlines]))

    def _add_floor(self, points: Array, height: float) -> None:
        """Add a chequered floor, whose squares show how far the body travels."""
        square = float(np.ptp(points, axis=0).max()) / 4 or 1.0
        steps = (np.arange(FLOOR_SQUARES + 1) - FLOOR_SQUARES / 2) * square
        row, (across, along) = FLOOR_SQUARES + 1, np.indices((FLOOR_SQUARES, FLOOR_SQUARES)).reshape(2, -1)
        corners = np.stack(np.meshgrid(steps, steps, 0.0, indexing="ij"), -1).reshape(-1, 3)
        triangles = (across * row + along)[:, None] + (0, row, row + 1, 0, row + 1, 1)
        mesh = bpy.data.meshes.new("Sheet Floor")
        fill_mesh(mesh, corners, triangles.reshape(-1, 3).astype(np.int32))
        mesh.shade_flat()
        for colour in FLOOR_COLOURS:
            mesh.materials.append(self._material(colour))
        mesh.polygons.foreach_set("material_index", np.repeat((across + along) % 2, 2).astype(np.int32))
        self._add(mesh).location = (*points.mean(axis=0)[:2], height)

    def _add_camera(self, outlines: Sequence[Array], along: Sequence[float]) -> Matrix:
        """Look across the direction `along`. Returns the camera's rotation."""
        azimuth = np.arctan2(along[1], along[0]) - np.pi / 2 - OBLIQUITY
        back = Vector((np.cos(azimuth), np.sin(azimuth), np.tan(ELEVATION)))
        rotation = back.to_track_quat("Z", "Y").to_matrix()

        seen = np.concatenate(outlines) @ np.array(rotation)
        slopes = np.array([1, TILE_HEIGHT / TILE_WIDTH]) * SENSOR / (2 * LENS * MARGIN)
        # Slide each side of the view's pyramid inwards until it touches a point.
        high = (seen[:, :2] + seen[:, 2:] * slopes).max(axis=0)
        low = (seen[:, :2] - seen[:, 2:] * slopes).min(axis=0)
        depth = ((high - low) / (2 * slopes)).max()
        distance = max(depth - seen[:, 2].mean(), 1e-3)

        lens = bpy.data.cameras.new("Sheet Camera")
        lens.lens, lens.sensor_width = LENS, SENSOR
        lens.clip_start, lens.clip_end = distance / 20, distance * 50
        camera = self._scene.camera = self._add(lens)
        camera.location = rotation @ Vector((*(high + low) / 2, depth))
        camera.rotation_euler = rotation.to_euler()
        return rotation

    def _set_up_render(self, view: Matrix) -> None:
        scene: Any = self._scene
        render = scene.render
        render.resolution_x, render.resolution_y, render.resolution_percentage = TILE_WIDTH, TILE_HEIGHT, 100
        render.dither_intensity = render.image_settings.compression = 0
        scene.view_settings.view_transform = "Standard"
        scene.world = self._scratch.own(bpy.data.worlds.new("Sheet Sky"))
        scene.world.color = SKY
        sunward = (view @ Vector((-0.35, 0, 0.3)) + Vector((0, 0, 1))).normalized()
        if has_opengl():
            render.engine = "BLENDER_WORKBENCH"
            scene.view_settings.exposure = 0.7
            scene.display.render_aa = "FXAA"
            scene.display.light_direction = (-sunward.x, sunward.z, sunward.y)
            scene.display.shading.show_shadows = True
            scene.display.shading.shadow_intensity = 0.35
        else:
            render.engine = "CYCLES"
            scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 12, 1, False
            for node in scene.world.node_tree.nodes if scene.world.node_tree else ():
                if node.type == "BACKGROUND":  # Its name depends on the language of the interface.
                    node.inputs[0].default_value = (*SKY, 1)
            sun: Any = bpy.data.lights.new("Sheet Sun", "SUN")
            sun.energy = 1.5
            self._add(sun).rotation_euler = sunward.to_track_quat("Z", "Y").to_euler()


def _lying_line(outlines: Sequence[Array]) -> list[float]:
    """The level direction along which the body ends up lying."""
    ground = np.concatenate([outlines[0], outlines[-1]])[:, :2]
    along = np.linalg.eigh(np.cov(ground.T))[1][:, -1]
    return list(along if along @ (1, 1.001) > 0 else -along)


def _renders(item: Object) -> bool:
    return not item.hide_render and any(not collection.hide_render for collection in item.users_collection)


def _sticks(armature: Object) -> list[tuple[Vector, Vector]]:
    """List the lines from each joint to the next, in armature space. A root with one child is left out."""
    return [
        (bone.head, end)
        for bone in armature.pose.bones
        for end in [child.head for child in bone.children] or [bone.tail]
        if bone.parent or len(bone.children) != 1
    ]


def _stick_figure(armature: Object) -> Mesh:
    """Build a mesh with an octahedron for each bone, to draw an armature that has no skin."""
    points: list[Any] = []
    faces = []
    for head, end in _sticks(armature):
        span, start = end - head, len(points)
        turn = span.to_track_quat("Z", "Y")
        waist = [Vector((x, y, 2)) * span.length / 10 for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        points += [*(head + turn @ point for point in waist), head, end]
        for side in range(4):
            here, beside = start + side, start + (side + 1) % 4
            faces += [(beside, here, start + 4), (here, beside, start + 5)]
    mesh = bpy.data.meshes.new("Sheet Bones")
    mesh.from_pydata(points, [], faces)
    return mesh

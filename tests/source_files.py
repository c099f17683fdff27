"""Saves the mannequin as character files with the habits of other programs, to export clips for."""

import json
import math

import bpy  # isort: skip (bmesh can only be imported after it)
import bmesh
import numpy as np
from mathutils import Matrix

from deadweight.addon.blender.compat import assign_action
from deadweight.addon.blender.progress import quiet
from deadweight.addon.io.blend_files import open_scene
from deadweight.addon.mannequin import add_mannequin
from deadweight.core.clips.fbx_tree import CLASS, read_tree, record, write_tree

SWORD = (-0.6, -0.25, 0.88)
Y_UP_CENTIMETRES = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)


def _thin_out(mesh):
    """Keep every seventh face, which makes importing and exporting several times quicker."""
    work = bmesh.new()
    work.from_mesh(mesh)
    bmesh.ops.delete(work, geom=[face for face in work.faces if face.index % 7], context="FACES")
    work.to_mesh(mesh)
    work.free()


def _mannequin(name, *, root, world=None):
    """A still mannequin with a sword and a jaw. `world` becomes its matrix, without moving it."""
    scene = open_scene(None)
    armature = add_mannequin(scene, name)
    assign_action(armature, None)
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    (skin,) = armature.children
    skin.name = "Body"
    _thin_out(skin.data)
    if world:
        for block in (armature.data, skin.data):
            block.transform(world.inverted())
        armature.matrix_world = world
    skin.shape_key_add(name="Basis")
    for key in ("smile", "jawOpen"):
        shape = skin.shape_key_add(name=key)
        shape.value, shape.data[0].co = 0, shape.data[0].co * 1.01
    if not root:
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        armature.data.edit_bones.remove(armature.data.edit_bones["root"])
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_cube_add(size=1, scale=(0.04, 0.5, 0.04))
    sword = bpy.context.object
    sword.name, sword.parent, sword.parent_type, sword.parent_bone = "Sword", armature, "BONE", "hand.R"
    bpy.context.view_layer.update()
    sword.matrix_world = Matrix.Translation(SWORD)
    return armature


def _save_fbx(path, edit, **options):
    """Export the scene, and let `edit` change the file's tree, given its models by name."""
    with quiet():
        bpy.ops.export_scene.fbx(filepath=str(path), add_leaf_bones=False, bake_anim=False, **options)
    content = path.read_bytes()
    root = read_tree(content)
    edit(root, {model.label: model for model in root[b"Objects"].all(b"Model")})
    path.write_bytes(write_tree(root, content))
    return path


def _set_vector(model, name, value):
    model[b"Properties70"].children.append(record(b"P", "SSSSDDD", name, b"Vector3D", b"Vector", b"", *value))


def _set_number(model, name, kind, value):
    model[b"Properties70"].children.append(record(b"P", "SSSSI", name, kind, b"", b"", value))


def like_mixamo(folder):
    """An FBX in centimetres with no node above the hips, and with its joints' rest in pre-rotations."""

    def edit(root, models):
        top = models.pop("Armature")
        root[b"Objects"].children = [each for each in root[b"Objects"].children if each is not top]
        links = root[b"Connections"]
        attributes = {each.values[0] for each in root[b"Objects"].all(b"NodeAttribute")}
        links.children = [
            each
            for each in links.children
            if each.values[1] != top.values[0]
            and not (each.values[1] in attributes and each.values[2] == top.values[0])
        ]
        for link in links.children:
            link.values[2] = 0 if link.values[2] == top.values[0] else link.values[2]
        for model in models.values():
            if model.values[2] == b"LimbNode" and (turn := model.settings().get(b"Lcl Rotation")):
                _set_vector(model, b"PreRotation", turn.values[4:])
                turn.values[4:] = 0.0, 0.0, 0.0
                _set_number(model, b"RotationActive", b"bool", 1)

    _mannequin("Armature", root=False, world=Y_UP_CENTIMETRES)
    return _save_fbx(folder / "mixamo.fbx", edit)


def like_biped(folder):
    """An FBX in centimetres with Z up, X along the bones, a root joint Bip01, and pivots on its sword."""

    def edit(root, models):
        top = models["Bip01"]
        owned = {child for child, parents in root.connections().items() if top.values[0] in parents}
        (attribute,) = (each for each in root[b"Objects"].all(b"NodeAttribute") if each.values[0] in owned)
        top.values[2] = attribute.values[2] = b"Root"
        sword = models["Sword"]
        for name in (b"RotationPivot", b"ScalingPivot", b"GeometricTranslation"):
            _set_vector(sword, name, (0.0, 0.001 if name.endswith(b"Pivot") else 0.05, 0.0))
        _set_number(sword, b"RotationActive", b"bool", 1)
        _set_number(sword, b"RotationOrder", b"enum", 4)
        for shape in root[b"Objects"].all(b"Deformer"):
            if shape.values[2] == b"BlendShapeChannel":
                shape.values[1] = b"Morpher_" + shape.label.encode() + CLASS + b"SubDeformer"

    world = Matrix.Translation((0, 0, 0.97)) @ Matrix.Rotation(-math.pi / 2, 4, "Z") @ Matrix.Scale(0.01, 4)
    _mannequin("Bip01", root=False, world=world)
    axes = {"primary_bone_axis": "X", "secondary_bone_axis": "-Y", "axis_forward": "Y", "axis_up": "Z"}
    return _save_fbx(folder / "biped.fbx", edit, **axes)


def nested_gltf(folder):
    """A .gltf with two turned and scaled nodes above the skeleton, which does not rest in its bind pose."""
    armature = _mannequin("Rig", root=True, world=Matrix.Scale(0.5, 4))
    for name, turn in (("Inner", -0.5), ("Outer", 0.5)):
        holder = bpy.data.objects.new(name, None)
        bpy.context.scene.collection.objects.link(holder)
        holder.rotation_euler.x, holder.scale = turn * math.pi, (4**turn,) * 3
        (armature.parent or armature).parent = holder
    path = folder / "nested.gltf"
    with quiet():
        bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE", export_animations=False)
    table = json.loads(path.read_text())
    (head,) = (node for node in table["nodes"] if node["name"] == "head")
    head["rotation"] = [0, float(np.sin(0.2)), 0, float(np.cos(0.2))]
    path.write_text(json.dumps(table))
    return path


def bound_below_ground(folder):
    """A .gltf whose skin is bound 2 m below where its nodes stand."""
    armature = _mannequin("Rig", root=True)
    bpy.data.objects.remove(bpy.data.objects["Sword"])
    for block in (armature.data, armature.children[0].data):
        block.transform(Matrix.Translation((0, 0, -2)))
    armature.children[0].shape_key_clear()
    path = folder / "sunk.gltf"
    with quiet():
        bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE", export_animations=False)
    table = json.loads(path.read_text())
    (root,) = (node for node in table["nodes"] if node["name"] == "root")
    root["translation"][1] += 2
    path.write_text(json.dumps(table))
    return path

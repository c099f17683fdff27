"""A file's nodes are read, matched with an armature's bones, and laid out for a clip."""

import json

import numpy as np
import pytest

from deadweight.core.clips.fbx_transform import channel_matrices, euler_angles, node_matrix
from deadweight.core.clips.fbx_tree import FbxNode, read_tree, record, write_tree
from deadweight.core.clips.fitting import fit_armature, pair_names, turn_and_scale
from deadweight.core.clips.hierarchy import Y_UP, Hierarchy, Node, NodeKind
from deadweight.core.clips.layout import LayoutBuilder
from deadweight.core.clips.library import file_stem
from deadweight.core.clips.motion import RestSkeleton
from deadweight.core.clips.sources import read_source
from deadweight.core.errors import InputError
from deadweight.core.math.transforms import compose, from_angles, translation
from deadweight.core.model.export import Format

HEADS = {"hips": (0, 0, 1), "spine": (0, 0.05, 1.3), "leg": (0.1, 0, 0.9), "foot": (0.1, 0, 0.1)}
PARENTS = (-1, 0, 0, 2)


def skeleton(placed=None, names=tuple(HEADS)):
    rest = translation(np.array(list(HEADS.values())))
    return RestSkeleton(names, PARENTS, rest if placed is None else placed @ rest, pelvis=0)


def in_centimetres():
    """The skeleton as a file has it: Y up, below a node of its own."""
    to_file = np.diag([100, 100, 100, 1]) @ Y_UP
    heads = np.array([*HEADS.values(), (0, 0, 0)]) @ to_file[:3, :3].T
    joints = (
        Node(name, parent + 1, translation(heads[row] - heads[parent]), NodeKind.JOINT)
        for row, (name, parent) in enumerate(zip(HEADS, PARENTS, strict=True))
    )
    return Hierarchy((Node("Top", -1, np.eye(4)), *joints), Format.FBX, to_file)


def test_an_armature_fits_its_file_after_the_artist_has_applied_a_turn_and_a_scale():
    applied = compose(2.5 * from_angles(np.array([[0.3, 0, 1.1]]))[0], np.array([4.0, 0, 1]))
    fit = fit_armature(skeleton(applied), in_centimetres())
    assert (fit.bones, fit.holder) == ({"hips": 1, "spine": 2, "leg": 3, "foot": 4}, 0)
    assert fit.mismatch < 1e-9
    assert fit.home @ applied == pytest.approx(np.eye(4), abs=1e-9)


def test_a_moved_joint_is_measured_and_another_skeleton_does_not_fit():
    edited = skeleton()
    edited.rest[1, 2, 3] += 0.3
    assert fit_armature(edited, in_centimetres()).mismatch > 0.05
    assert fit_armature(skeleton(names=("hips", "a", "b", "c")), in_centimetres()) is None


def test_names_are_paired_although_blender_has_numbered_or_cut_them():
    nodes = {4: "Body", 7: "Eye", 8: "Eye", 9: "x" * 70}
    found = pair_names(["Body.001", "Eye", "Eye.001", "x" * 63, "Hat"], nodes)
    assert found == {"Body.001": 4, "Eye": 7, "Eye.001": 8, "x" * 63: 9}


def test_an_added_root_is_at_the_origin_and_moves_no_joint():
    source = in_centimetres()
    builder = LayoutBuilder(fit_armature(skeleton(), source), skeleton(), kept={"hips", "spine", "leg"})
    assert not builder.has_root and builder.add_root() == "root"
    layout = builder.finished(np.eye(4))
    nodes, world = layout.hierarchy.nodes, layout.hierarchy.world()
    assert [node.name for node in nodes] == ["Top", "hips", "spine", "leg", "root"]
    assert nodes[layout.bones["hips"]].parent == layout.root
    assert world == pytest.approx(np.array([*source.world()[:4], np.eye(4)]))


def test_nodes_keep_their_places_in_another_unit_and_through_saving():
    metres = Hierarchy.unpack(in_centimetres().converted(Format.GLB, 1.0).pack())
    assert metres.metre == pytest.approx(1)
    assert metres.world()[1:, :3, 3] @ Y_UP[:3, :3] == pytest.approx(np.array(list(HEADS.values())))


def test_fbx_channels_are_found_again_under_any_pivots():
    random = np.random.default_rng(1)
    position, degrees, scale = random.normal(size=3), random.uniform(-80, 80, 3), random.uniform(0.5, 2, 3)
    pivots = random.uniform(-40, 40, (6, 3))
    channels = channel_matrices(node_matrix(position, degrees, scale, pivots, "XYZ")[None], pivots)[0]
    assert channels == pytest.approx(compose(from_angles(np.radians([degrees]))[0] * scale, position))


def test_euler_angles_are_exact_straight_up_and_down():
    rotations = from_angles(np.array([[0.4, np.pi / 2, -1.0], [2.0, -np.pi / 2, 0.3]]))
    assert from_angles(euler_angles(rotations)) == pytest.approx(rotations)


def test_fbx_records_are_read_as_they_were_written():
    curve = record(b"Curve", "LSd", 7, b"name", np.array([0.5, 2.0]), within=[record(b"Key", "ID", 3, 1.5)])
    original = b"Kaydara FBX Binary  \0\x1a\0" + (7400).to_bytes(4, "little") + bytes(200)
    again = read_tree(write_tree(FbxNode(b"", children=[curve]), original))[b"Curve"]
    assert (*again.values[:2], list(again.values[2]), again[b"Key"].values) == (
        7,
        b"name",
        [0.5, 2],
        [3, 1.5],
    )


def test_a_placement_keeps_its_heading_and_scale_and_loses_its_tilt():
    heading, tilt = from_angles(np.array([[0, 0, 1.0], [0.2, 0, 0]]))
    assert turn_and_scale(compose(3 * heading @ tilt, np.ones(3))) == pytest.approx(
        compose(3 * heading, np.zeros(3))
    )


@pytest.mark.parametrize("table", [{"nodes": [{"children": [1]}, {"children": [0]}]}, {"nodes": 3}, []])
def test_a_gltf_file_that_is_no_tree_is_refused(tmp_path, table):
    (tmp_path / "rig.gltf").write_text(json.dumps(table))
    with pytest.raises(InputError, match="not a valid glTF"):
        read_source(tmp_path / "rig.gltf")


@pytest.mark.parametrize(
    ("name", "stem"), [("../a:b", "___a_b"), ("nul", "nul_"), (" ", "Clip"), ("é" * 40, "é" * 24)]
)
def test_any_name_gives_a_file_name_for_every_system(name, stem):
    assert file_stem(name) == stem

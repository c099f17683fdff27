"""Damaged files are called what they are, and names match however their accents are encoded."""

import gzip
import json
import unicodedata
import wave

import bpy
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.addon.io.blend_files import import_file, save_copy
from deadweight.core.damaged_files import find_damage

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n"


def damaged_versions(whole):
    cuts = [(whole[:length], "cut off") for length in (3, 30, len(whole) // 2, len(whole) * 9 // 10)]
    return [(b"", "empty"), (LFS, "Git LFS pointer"), *cuts]


def refused(scenario, words):
    with pytest.raises(api.InputError, match=words):
        api.build(scenario)


@pytest.mark.parametrize("name", ["rig.glb", "RIG.VRM", "rig.fbx", "rig.bvh", "rig.blend"])
def test_a_damaged_model_is_called_that(models, tmp_path, name):
    assert find_damage(models / name) == ""
    for content, words in damaged_versions((models / name).read_bytes()):
        (tmp_path / name).write_bytes(content)
        refused({"character": [{"name": "G", "file": str(tmp_path / name)}]}, f"{name} .* is (a )?{words}")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_damaged_scene_file_is_called_that(scene, tmp_path, pack):
    path = tmp_path / "set.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=False)
    path.write_bytes(pack(path.read_bytes()))
    assert find_damage(path) == ""
    for content, words in damaged_versions(path.read_bytes()):
        path.write_bytes(content)
        refused(path, f"set.blend .* is (a )?{words}")


def test_a_damaged_library_is_called_that(scene, models, tmp_path):
    library = tmp_path / "cast.blend"
    library.write_bytes((models / "rig.blend").read_bytes())
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Crate"]
    scene.collection.objects.link(wanted.objects[0])
    save_copy(tmp_path / "shot.blend")
    library.write_bytes(LFS)
    refused(tmp_path / "shot.blend", "cast.blend, which is a Git LFS pointer")


def test_the_damaged_half_of_a_gltf_is_named(tmp_path):
    path, buffer = tmp_path / "rig.gltf", tmp_path / "my rig.bin"
    whole = json.dumps({"asset": {"version": "2.0"}, "buffers": [{"uri": "my%20rig.bin", "byteLength": 99}]})
    scenario = {"character": [{"name": "G", "file": str(path)}]}
    path.write_text(whole)
    refused(scenario, "my rig.bin, which is missing")
    for content, words in damaged_versions(bytes(99)):
        buffer.write_bytes(content)
        refused(scenario, f"my rig.bin, which is (a )?{words}")
    for content, words in damaged_versions(whole.encode()):
        path.write_bytes(content)
        refused(scenario, f"rig.gltf .* is (a )?{words}")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (LFS, "Git LFS pointer"),
        (b'{"character": [{"name": "G"', "cut off"),
        (b'[[character]]\nname = "Gu', "cut off"),
        (b"[[character]]\nloop = tr", "cut off"),
        (b'[[character]]\nname = "\xc3', "cut off"),
    ],
)
def test_a_damaged_scenario_is_called_that(tmp_path, content, words):
    (tmp_path / "shot").write_bytes(content)
    refused(tmp_path / "shot", f"shot: .*{words}")


def test_a_damaged_sound_gets_a_warning(tmp_path):
    path = tmp_path / "ouch.wav"
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(4000))
    assert find_damage(path) == ""
    for content, words in damaged_versions(path.read_bytes()):
        path.write_bytes(content)
        assert words in find_damage(path)
    scenario = {"frames": [1, 2], "character": [{"name": "G", "feedback": {"death_sounds": [str(path)]}}]}
    (warning,) = api.run(scenario, tmp_path / "out").report["warnings"]
    assert "ouch.wav is cut off" in warning


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_names_match_however_their_accents_are_encoded(scene, tmp_path, stored, typed):
    def own(name):
        return unicodedata.normalize(stored, name)

    def other(name):
        return unicodedata.normalize(typed, name)

    rig = api.add_mannequin(scene, own("Modèle"))
    rig.data.bones["head"].name, bpy.data.actions["Idle"].name = own("tête"), own("Arrêt")
    (tmp_path / other("décor")).mkdir()
    save_copy(tmp_path / other("décor") / own("scène.blend"))
    character = {
        "name": own("José"),
        "object": other("Modèle"),
        "action": other("Arrêt"),
        "hitboxes": {other("tête"): 2},
        "health": {"shield": other("Égide")},
        "attributes": {own("Égide"): {"max": 5}},
    }
    scenario = {
        "frames": [1, 4],
        "event": [
            {
                "frame": 2,
                "type": "damage",
                "target": other("José"),
                "amount": 10,
                "hitbox": other("tête"),
                "direction": [0, 1, 0],
            }
        ],
        "scene": {"file": str(tmp_path / other("décor") / other("scène.blend"))},
        "character": [character],
        "object": [{"name": "Hat", "parent": other("José"), "bone": other("tête")}],
    }
    rig = api.build(scenario)[own("José")]
    assert rig.animation_data.action.name == own("Arrêt")
    assert bpy.data.objects["Hat"].parent_bone == own("tête")
    assert data.read_hitboxes(rig)[own("tête")].multiplier == 2
    report = api.run(scenario, tmp_path / "out").report["characters"][own("José")]
    assert report["attributes"][own("Égide")][-1] == 0
    assert report["attributes"]["Health"][-1] == 85


def test_a_meshopt_file_that_cannot_be_read_says_how_to_decompress_it(scene, tmp_path):
    name = "EXT_meshopt_compression"
    packed = {"buffer": 0, "byteLength": 3, "byteStride": 12, "count": 1, "mode": "ATTRIBUTES"}
    table = {
        "asset": {"version": "2.0"},
        "extensionsUsed": [name],
        "extensionsRequired": [name],
        "buffers": [{"byteLength": 3, "uri": "data:application/octet-stream;base64,AAAA"}],
        "bufferViews": [{"buffer": 0, "byteLength": 12, "extensions": {name: packed}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 1, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    (tmp_path / "rig.gltf").write_text(json.dumps(table))
    with pytest.raises(api.InputError, match=r"Meshopt compression.*gltf-transform/cli copy"):
        import_file(scene, tmp_path / "rig.gltf")

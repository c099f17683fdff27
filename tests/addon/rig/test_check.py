import bpy
import pytest

from deadweight.addon.blender.generated import Role
from deadweight.addon.rig.check import check_ragdoll, fix
from deadweight.addon.rig.floor import find_floor
from deadweight.addon.rig.mounts import ragdoll_objects
from deadweight.addon.rig.ragdoll import generate_ragdoll, remove_ragdoll
from tests.shots import box, character


def body(armature, bone):
    return next(each for each in ragdoll_objects(armature, Role.BODY) if each.parent_bone == bone)


def spoil(scene, guard, fault):
    match fault:
        case "no_ragdoll":
            remove_ragdoll(guard)
        case "no_floor":
            bpy.data.objects.remove(find_floor(scene))
        case "in_floor":
            find_floor(scene).location.z += 0.3
        case "uneven_scale":
            guard.scale.x = 1.3
            generate_ragdoll(scene, guard)
        case "mass_ratio":
            body(guard, "forearm.L").rigid_body.mass = 0.01
        case "overlap":
            body(guard, "pelvis").scale = (3, 3, 3)
    bpy.context.view_layer.update()


@pytest.mark.parametrize(
    "fault", ["no_ragdoll", "no_floor", "in_floor", "uneven_scale", "mass_ratio", "overlap"]
)
def test_each_fault_is_named_and_its_mend_ends_it(scene, fault):
    guard = character(scene)
    assert check_ragdoll(scene, guard) == []
    spoil(scene, guard, fault)
    assert [finding.kind for finding in check_ragdoll(scene, guard)] == [fault]
    fix(scene, guard, fault)
    scene.frame_set(1)
    assert check_ragdoll(scene, guard) == []


def test_the_artists_own_ground_counts_as_a_floor(scene):
    guard = character(scene, floor=False)
    box(scene, "Ground", (0, 0, -0.5), (9, 9, 1))
    assert check_ragdoll(scene, guard) == []


def test_a_doubtful_part_is_named_until_the_artist_accepts_it(scene):
    guard = character(scene)
    guard.data.bones["chest"].name = "cape"
    generate_ragdoll(scene, guard)
    (finding,) = check_ragdoll(scene, guard)
    assert "chest may be on the wrong bone" in finding.message
    fix(scene, guard, finding.kind)
    assert check_ragdoll(scene, guard) == []

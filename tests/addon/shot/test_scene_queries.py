import bpy
import pytest

from deadweight import api
from deadweight.addon import data
from deadweight.core.model import Shot
from tests.shots import box
from tests.staging import IDLE, build, event, key, logged, position, rendered, shot

WALL = {"name": "Wall", "size": [2, 0.05, 3], "location": [0, -1, 1.5], "mass": 0}
BEHIND = {"name": "D", "action": "Idle", "location": [0, 3, 0]}


def blast(frame, **fields):
    return event("explosion", frame, **{"position": [0, -2, 0], "amount": 50, "radius": 8} | fields)


def test_a_shot_finds_the_posed_hitbox_and_its_multiplier():
    build(shot(2, 1.65), shot(3, 1.3), shot(4, 2.2), character=[IDLE | {"hitboxes": {"head": 3}}])
    head, chest = logged("damage")
    assert (head.hitbox, head.health_damage, chest.hitbox, chest.health_damage) == ("head", 30, "chest", 10)
    assert -0.2 < chest.position[1] < -0.03
    assert [each.target for each in logged("shot")] == ["C", "C", ""]


def test_a_shot_meets_a_walker_only_as_it_passes():
    across = {"position": [-5, -1.3, 1.2], "direction": [1, 0, 0]}
    build(*(shot(frame, **across) for frame in range(1, 49)), last=48, character=[{"name": "C"}])
    frames = [each.frame for each in logged("damage")]
    assert 1 < len(frames) < 14
    assert all(abs(position("C", frame, "chest")[1] + 1.3) < 0.4 for frame in frames)


def test_cover_stops_a_shot_until_it_is_moved():
    build(shot(2), object=[WALL])
    assert [(each.target, round(each.end[1], 3)) for each in logged("shot")] == [("", -1.025)]
    bpy.data.objects["Wall"].location.x = 3
    assert [each.target for each in logged("shot")] == ["C"]


def test_a_flat_plane_is_cover_too():
    build(shot(2))
    bpy.ops.mesh.primitive_plane_add(size=4, location=(0, -1, 1), rotation=(1.5708, 0, 0))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    assert logged("shot")[0].end == pytest.approx((0, -1, 1.3), abs=0.002)


def test_a_later_shot_passes_over_whoever_has_dropped_and_baking_changes_nothing():
    first = shot(2, amount=100, impulse=60)
    built = build(first, shot(40), blast(41), last=42, character=[IDLE, BEHIND])
    live = logged("shot", "damage")
    assert [each.target for each in live if each.type == "shot"] == ["C", "D"]
    for chosen in ([built["C"]], None):
        api.bake(bpy.context.scene, chosen)
        baked = logged("shot", "damage")
        assert [(e.type, e.target, e.frame) for e in baked] == [(e.type, e.target, e.frame) for e in live]
        assert baked[-1].health_damage == pytest.approx(live[-1].health_damage, abs=0.01)


def test_a_muzzle_follows_its_holder_to_the_ground_and_never_hits_it():
    muzzle = {"name": "Muzzle", "shape": "empty", "parent": "C", "bone": "chest", "rotation": [-90, 0, 0]}
    fire = {"object": "Muzzle", "amount": 1}
    events = event("shot", 2, **fire), event("kill", 3, "C"), event("shot", 40, **fire)
    build(*events, last=40, character=[IDLE, BEHIND], object=[muzzle])
    standing, lying = logged("shot")
    assert standing.target == "D"
    assert lying.origin[2] < 0.6
    assert lying.origin == pytest.approx(position("Muzzle", 40), abs=0.002)


def test_a_ray_is_followed_through_a_whole_body_collider_to_a_hitbox():
    capsule = {"name": "Capsule", "size": [1, 1, 2], "location": [0, 0, 1], "parent": "C", "mass": 0}
    aimed = event("damage", 4, "C", amount=1, position=[0, -0.5, 1.65], direction=[0, 1, 0])
    build(shot(2), shot(3, 1.95), aimed, object=[capsule])
    assert [each.hitbox for each in logged("damage")] == ["chest", None, "head"]
    data.scene_data(bpy.context.scene).max_shapes = 1
    assert [each.hitbox for each in logged("damage")] == [None, None, None]


def test_the_inactive_are_not_hit():
    build(event("active", 2, "C", value=False), shot(3), event("active", 4, "C", value=True), shot(5))
    assert [each.target for each in logged("shot")] == ["", "C"]


def test_an_explosion_falls_off_to_the_nearest_point_and_respects_cover():
    near = {"name": "Box", "location": [3.3, -2, 0], "mass": 0}
    build(blast(2, line_of_sight=True), blast(3), prop=[near], object=[WALL])
    hits = logged("damage")
    assert [(each.frame, each.target) for each in hits] == [(2, "Box"), (3, "C"), (3, "Box")]
    assert hits[0].health_damage == pytest.approx(50 * (1 - 3 / 8), abs=0.01)
    assert hits[1].hitbox.startswith("foot")


@pytest.mark.parametrize("cause", [blast(2, impulse=40), shot(2, 0.3, impulse=30, position=[2, -5, 0.3])])
def test_the_scenes_own_dynamic_bodies_are_pushed(cause):
    build(cause, last=20)
    item = box(bpy.context.scene, "Can", (2, 0, 0.25), (0.5, 0.5, 0.5), mass=8)
    assert position(item, 2)[:2] == pytest.approx((2, 0), abs=0.01)
    assert position(item, 20)[1] > 0.3


def test_a_shot_moves_a_body_that_is_down():
    build(event("kill", 1, "C"), last=70)
    chest, before = position("C", 55, "chest"), position("C", 70, "chest")
    origin = tuple((chest - (3, 0, 0)).tolist())
    data.add_event(
        bpy.context.scene, Shot(frame=55, position=origin, direction=(1, 0, 0), amount=1, impulse=200)
    )
    assert [each.type for each in logged("push", "damage")] == ["damage", "push"]
    assert position("C", 55, "chest") == pytest.approx(chest, abs=1e-4)
    assert position("C", 70, "chest")[0] - before[0] > 0.1


@pytest.mark.parametrize(("frames", "damages"), [(28, [25.5]), (140, [])])
def test_a_fall_in_the_animation_hurts_and_a_slow_descent_does_not(frames, damages):
    built = build(last=150, character=[IDLE | {"health": {"fall": {}}}])
    key(built["C"], "location", {5: 11.5, 5 + frames: 0})
    assert [each.health_damage for each in logged("damage")] == pytest.approx(damages, abs=0.1)
    assert [each.frame for each in logged("damage")] == [33] * len(damages)


def test_a_pickup_is_taken_by_a_hurt_walker_and_disappears():
    kits = [{"name": name, "size": [0.2] * 3, "location": [0, y, 1]} for name, y in (("A", -1), ("B", -2))]
    hurt = event("damage", 2, "C", amount=10)
    build(hurt, last=50, character=[{"name": "C"}], object=kits, pickup=[{"object": "A"}, {"object": "B"}])
    taken, healed = logged("pickup", "heal")
    assert (taken.object, healed.amount) == ("A", 10)
    assert "A" in rendered(taken.frame - 1)
    assert {"A", "B"} & rendered(50) == {"B"}


@pytest.mark.parametrize("height", [4, 0.5])
def test_a_spawn_point_snaps_to_the_ground_from_above_or_within(height):
    mortal = IDLE | {"health": {"death": "none"}, "respawn": {"enabled": False, "place": "spawn_point"}}
    block = {"name": "Block", "size": [2, 2, 1], "location": [5, 0, 0.5], "mass": 0}
    points = [{"position": [5, 0, height], "ground_snap": True, "heading": 90}, {"position": [0, 3, 0]}]
    events = event("kill", 2, "C"), event("respawn", 5, "C")
    build(*events, character=[mortal, BEHIND], object=[block], spawn_point=points)
    assert logged("respawn")[0].position == pytest.approx((5, 0, 1), abs=1e-3)
    assert position("C", 5, "pelvis") - position("C", 4, "pelvis") == pytest.approx((5, 0, 1), abs=0.05)
    left = position("C", 5, "thigh.L") - position("C", 5, "thigh.R")
    assert abs(left[0]) < 0.1 * left[1]

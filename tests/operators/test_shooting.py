import bpy
import pytest
from mathutils import Vector

from deadweight.addon import data
from deadweight.addon.editing.bodies import posed_matrix
from deadweight.addon.editing.event_handles import marks

ops = bpy.ops.deadweight


def centre(body):
    return posed_matrix(body).translation


def shoot_at(point, weapon="rifle", direction=(0, 1, 0)):
    return ops.shoot(origin=point - Vector(direction) * 5, direction=direction, weapon=weapon)


def test_a_hit_lands_on_the_posed_part_under_the_ray(scene, body, happened):
    scene.frame_set(20)
    head = centre(body("head"))
    shoot_at(head, direction=(-2, 0, 0))
    (hit,) = happened("damage")
    assert (hit.frame, hit.hitbox, hit.direction, hit.fatal) == (20, "head", (-1, 0, 0), True)
    assert 0.03 < hit.position[0] - head.x < 0.15
    assert hit.position[1:] == pytest.approx(head[1:], abs=1e-3)


def test_the_nearer_of_two_characters_is_hit(scene, character, second, select, body, happened):
    select(second)
    ops.set_up()
    shoot_at(centre(body("head")) + Vector((3, 0, 0)), direction=(-1, 0, 0))
    assert [hit.target for hit in happened("damage")] == ["Second"]


def test_three_pistol_shots_kill_and_two_do_not(scene, body, happened):
    for frame in (5, 10, 15):
        assert not happened("death")
        scene.frame_set(frame)
        shoot_at(centre(body("chest")), "pistol")
    assert [death.frame for death in happened("death")] == [15]


def test_a_prop_is_hit_on_its_surface(scene, happened):
    bpy.ops.mesh.primitive_cube_add(size=1)
    ops.make_owner()
    shoot_at(Vector((0.2, 0, 0)), "punch")
    (hit,) = happened("damage")
    assert (hit.target, hit.position) == ("Cube", pytest.approx((0.2, -0.5, 0)))


def test_a_miss_adds_nothing(scene, character):
    with pytest.raises(RuntimeError, match="Missed"):
        shoot_at(Vector((4, 0, 1)))
    assert not marks(scene)


def test_a_grenade_explodes_above_the_clicked_ground_and_its_radius_can_be_dragged(scene, character):
    shoot_at(Vector((1, 0, 0)), "grenade", (0, 0, -1))
    (mark,) = marks(scene)
    assert mark.position[:] == pytest.approx((1, 0, 0.3), abs=0.02)
    ops.move_event(index=0, handle="RADIUS", location=mark.position + Vector((0, 2, 0)))
    assert marks(scene)[0].radius == pytest.approx(2)


def test_a_grenade_kills_whoever_stands_beside_it(scene, character, happened):
    shoot_at(Vector((1, 0, 0)), "grenade", (0, 0, -1))
    (death,) = happened("death")
    assert death.impulse[0] < -100


def test_shooting_the_dead_pushes_them(scene, body, happened):
    shoot_at(centre(body("chest")))
    scene.frame_set(35)
    shoot_at(centre(body("pelvis")), direction=(0, 0, -1))
    assert [push.frame for push in happened("push")] == [35]


def test_moving_a_hit_changes_its_hitbox_and_aiming_its_direction(scene, body, happened):
    scene.frame_set(12)
    shoot_at(centre(body("chest")), "punch")
    shin = centre(body("shin.L"))
    scene.frame_set(1)
    ops.move_event(index=0, handle="PLACE", location=shin)
    ops.move_event(index=0, handle="AIM", location=marks(scene)[0].position + Vector((0, 0, 3)))
    (hit,) = happened("damage")
    assert (hit.hitbox, hit.direction) == ("shin.L", pytest.approx((0, 0, -1), abs=1e-5))
    assert (Vector(hit.position) - shin).length < 0.1


def test_a_retimed_hit_stays_on_its_spot_of_the_walking_body(scene, body):
    scene.frame_set(5)
    shoot_at(centre(body("chest")))
    before = marks(scene)[0].position
    spot = posed_matrix(body("chest")).inverted() @ before
    ops.retime_event(index=0, frame=30)
    assert scene.frame_current == 5
    scene.frame_set(30)
    (mark,) = marks(scene)
    assert mark.frame == 30
    assert (mark.position - before).length > 0.5
    assert (posed_matrix(body("chest")) @ spot - mark.position).length < 0.03


def test_an_event_cannot_be_retimed_to_before_the_shot_or_by_a_wrong_index(scene, character):
    ops.add_event(type="heal")
    ops.retime_event(index=0, frame=-40)
    assert data.scene_data(scene).events[0].frame == scene.frame_start
    with pytest.raises(RuntimeError, match="no event 3"):
        ops.retime_event(index=3, frame=9)


@pytest.mark.parametrize("size", [0.055, 3.3])
def test_weapons_scale_with_the_character(scene, character, body, happened, size):
    def strengths():
        scene.frame_set(2)
        shoot_at(centre(body("chest")))
        shoot_at(centre(body("chest")), "grenade")
        ops.add_event(type="kill")
        ops.add_event(type="explosion")
        events = [event.details for event in data.scene_data(scene).events]
        found = [each.impulse for each in events], [each.radius for each in events[1::2]]
        assert happened("death")
        data.scene_data(scene).events.clear()
        data.touch()
        return found

    impulses, radii = strengths()
    assert (impulses, radii) == ([90, 450, 90, 450], [4, 4])
    character.scale = (size,) * 3
    scaled_impulses, scaled_radii = strengths()
    assert scaled_radii == pytest.approx([4 * size] * 2, rel=0.1)
    assert scaled_impulses == pytest.approx([each * size**3.5 for each in impulses], rel=0.3)


@pytest.mark.parametrize(
    ("weapon", "outcome"), [("shove", "stagger"), ("stagger", "stagger"), ("knockdown", "knockdown")]
)
def test_a_shove_a_stagger_and_a_knockdown_move_the_body_and_do_no_damage(
    scene, body, happened, weapon, outcome
):
    scene.frame_set(39)
    unhit = centre(body("pelvis"))
    scene.frame_set(10)
    shoot_at(centre(body("chest")), weapon, (1, 0, 0))
    assert [event.frame for event in happened(outcome)] == [10]
    assert not happened("damage") and not happened("death")
    scene.frame_set(39)
    assert centre(body("pelvis")).x > unhit.x + 0.2


def test_a_prop_cannot_be_shoved(scene):
    bpy.ops.mesh.primitive_cube_add(size=1)
    ops.make_owner()
    with pytest.raises(RuntimeError, match="Choose Punch"):
        shoot_at(Vector(), "shove")
    assert not marks(scene)

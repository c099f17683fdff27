"""Deaths from the library, on the mannequin."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon.blender.meshes import world_points
from deadweight.core.errors import InputError
from deadweight.core.math.vectors import length
from deadweight.core.performance.key_poses import built_ins
from tests.addon.physics.acting import FROM_BEHIND, HIT, block, die, play

OPEN_GROUND = [
    each.name
    for each in built_ins()
    if each.traits.purpose == "death" and each.traits.stance == "standing" and not each.traits.leans_on
]
AUTO = {"performance": {}}


def performing(name):
    return {"performance": {"name": name}}


def rebound(death):
    heights = death["pelvis"][:, 2]
    return (heights - np.minimum.accumulate(heights)).max()


@pytest.mark.slow
@pytest.mark.parametrize("name", OPEN_GROUND)
def test_each_death_goes_down_once_with_no_snap_and_lies_on_the_ground(name):
    death = die(hit={"impulse": 45}, character=performing(name), seconds=5.5)
    assert death["chest"][-1, 2] < 0.3
    assert rebound(death) < 0.14
    assert np.abs(np.diff(death["pelvis"][:, 2])).max() * 24 < 4.5
    assert death.track[:, 1:, 2, 3].min() > -0.03
    assert length(death.track[-1, :, :3, 3] - death.track[-6, :, :3, 3]).max() < 0.002


def test_he_kneels_holds_and_pitches_on_to_his_face():
    death = die(hit=FROM_BEHIND | {"impulse": 45}, character=performing("kneel"), seconds=5)
    kneels = (death["shin.L"][:, 2] < 0.15) & (death["chest"][:, 2] > 0.55)
    assert kneels.sum() > 0.6 * 24
    assert not death.faces_up()


def test_the_wound_decides_the_death():
    belly, head = (die(hit={"hitbox": each, "impulse": 40}, character=AUTO) for each in ("spine", "head"))
    assert length(belly.track[24, :, :3, 3] - head.track[24, :, :3, 3]).mean() > 0.1
    on_wound = min(length(belly[f"hand.{side}"][14] - belly["spine"][14]) for side in "LR")
    assert on_wound < 0.3


def test_a_name_that_is_not_known_gets_a_suggestion():
    with pytest.raises(InputError, match="kneel"):
        die(character=performing("kneal"))


def test_neighbours_neither_die_alike_nor_land_together():
    guards = [{"name": f"G{n}", "action": "Idle", "location": [2.2 * n, 0, 0], **AUTO} for n in range(3)]
    hit = {"type": "kill", "frame": HIT, "hitbox": "chest", "direction": [0, 1, 0], "impulse": 50}
    shot = {"frames": [1, 100], "character": guards, "event": [hit | {"target": g["name"]} for g in guards]}
    deaths = [play(rig) for rig in api.build(shot | {"scene": {"ground": 0}}).values()]
    assert np.diff(sorted(each.seconds_until("chest", 0.3) for each in deaths)).min() > 0.15
    ends = [each.track[-1, :, :3, 3] - each["pelvis"][-1] for each in deaths]
    assert min(length(ends[n] - ends[n - 1]).mean() for n in range(3)) > 0.1


def test_a_burst_keeps_him_up_for_a_moment_and_never_throws_him_up_again():
    more = {"type": "damage", "target": "Guard", "amount": 5, "direction": [0, 1, 0], "impulse": 30}
    burst = [more | {"frame": HIT + 4 * n, "hitbox": part} for n, part in ((1, "spine"), (2, "chest"))]
    single, many = (die(character=performing("crumple"), events=events) for events in ((), burst))
    assert many.seconds_until("pelvis", 0.6) > single.seconds_until("pelvis", 0.6) + 0.1
    assert rebound(many) < 0.1


def test_a_crawl_follows_the_fall_and_leaves_it_as_it_was():
    crawl = {"type": "perform", "target": "Guard", "frame": 60, "name": "crawl"}
    plain, crawler = (
        die(hit=FROM_BEHIND, character=performing("pitch"), events=events, seconds=8.5)
        for events in ((), [crawl])
    )
    assert np.allclose(plain.track[: 60 - HIT], crawler.track[: 60 - HIT], atol=1e-4)
    assert 0.7 < plain["pelvis"][-1, 1] - crawler["pelvis"][-1, 1] < 1.5


def test_he_slides_down_a_wall_that_is_behind_him():
    death = die(character=AUTO, object=[block("Wall", [4, 0.2, 3], [0, 0.85, 1.5])], seconds=5)
    assert death["pelvis"][-1, 2] < 0.25
    assert death["head"][-1, 2] > 0.35
    assert death.track[:, 1:, 1, 3].max() < 0.75


@pytest.mark.slow
def test_a_knight_keeps_his_shield_out_of_the_ground_and_acts_as_he_lies(shared):
    knight = {"name": "Knight", "file": str(shared / "rigs" / "kaykit_knight.glb"), "action": "Idle"}
    hit = {"type": "kill", "target": "Knight", "frame": HIT, "hitbox": "chest", "impulse": 40}

    def feet_of(name, direction, *events):
        shot = {"character": [knight | performing(name)], "event": [hit | {"direction": direction}, *events]}
        rig = api.build(shot | {"frames": [1, 110], "scene": {"ground": 0}})["Knight"]
        for frame in range(HIT, 110, 2):
            bpy.context.scene.frame_set(frame)
            graph = bpy.context.evaluated_depsgraph_get()
            parts = [each.evaluated_get(graph) for each in rig.children if "Shield" in each.name]
            assert min(world_points(each)[:, 2].min() for each in parts) > -0.06
            yield np.array(rig.matrix_world @ rig.pose.bones["foot.l"].head)

    list(feet_of("fell_sideways", [1, 0, 0]))
    for death, way, then in (("hard_sit", 1, "writhe"), ("pitch", -1, "crawl")):
        event = {"type": "perform", "target": "Knight", "frame": 70, "name": then}
        feet = np.array(list(feet_of(death, [0, way, 0], event)))[32:]
        assert np.ptp(feet, axis=0).max() > 0.05, then

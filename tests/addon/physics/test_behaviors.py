"""What a character does between the hit and lying still, measured on its bones."""

import bpy
import numpy as np
import pytest

from deadweight import api
from deadweight.addon.blender.compat import active_fcurves
from deadweight.addon.export.snapshot import take_snapshots
from deadweight.core.math.vectors import length
from tests.addon.physics.acting import ACTED, FROM_BEHIND, HIT, Death, block, die, play
from tests.shots import MM, apart, bones, part


@pytest.mark.parametrize("steps", [1, 3, 5])
def test_a_stagger_takes_its_steps_along_the_hit_and_a_foot_is_always_planted(steps):
    death = die({"stagger": {"steps": steps}}, seconds=4.5)
    assert len(death.footfalls()) == steps
    assert death["pelvis"][-1, 1] > 0.3 * steps
    up = slice(0, round(0.36 * steps * 24))
    slides = [length(np.diff(death[f"foot.{side}"][up, :2], axis=0)) for side in "LR"]
    assert np.minimum(*slides).sum() < 0.03 * steps
    assert death["chest"][-1, 2] < 0.3


def test_a_stagger_goes_down_stairs_on_their_treads():
    stairs = [block("Landing", [3, 2, 1], [0, 0.6, -0.5])]
    stairs += [block(f"Stair {n}", [3, 0.3, 1], [0, -0.25 - 0.3 * n, -0.5 - 0.15 * n]) for n in range(1, 9)]
    death = die({"stagger": {"steps": 4}}, FROM_BEHIND, object=stairs, scene={"ground": -1.35}, seconds=3)
    places = np.array([place for _, place in death.footfalls()])
    drops = death["foot.L"][0, 2] - places[:, 2]
    assert len(drops) == 4 and drops[-1] > 0.4
    # The tread under the ball of each foot. A heel may be raised, but no foot sinks in.
    treads = 0.15 * np.ceil((-0.4 - (places[:, 1] - 0.1)) / 0.3)
    assert (treads - drops).min() > -0.02 and (treads - drops).max() < 0.16


@pytest.mark.slow
def test_a_stagger_stops_at_a_wall_and_goes_over_a_ledge():
    death = die(ACTED, object=[block("Wall", [4, 0.2, 3], [0, 0.9, 1.5])])
    assert death.track[..., 1, 3].max() < 0.8
    death = die(
        {"stagger": {"steps": 8}}, object=[block("Roof", [4, 2, 1], [0, -0.4, -0.5])], scene={"ground": -4}
    )
    assert len(death.footfalls()) < 5
    assert death["pelvis"][-1, 2] < -3.5


def test_a_walk_on_the_spot_can_be_given_the_speed_of_its_feet():
    ends = []
    for on_the_spot, from_feet in ((False, False), (True, False), (True, True)):
        stagger = {"enabled": False, "speed_from_feet": from_feet}
        rig = die({"stagger": stagger}, {"impulse": 0}, character={"action": "Walk"}, seconds=0.5).rig
        for curve in active_fcurves(rig):
            curve.mute = on_the_spot and curve.data_path == 'pose.bones["root"].location'
        pelvis = play(rig)["pelvis"]
        ends.append((pelvis[2] - pelvis[0])[1] * 12)
    travelling, unaided, aided = ends
    assert abs(unaided) < 0.3 * abs(travelling)
    assert aided == pytest.approx(travelling, rel=0.25)


@pytest.mark.parametrize(("side", "way"), [("L", 1), ("R", -1)])
def test_a_hit_in_the_leg_drops_that_side(side, way):
    death = die(ACTED, {"hitbox": f"thigh.{side}", "impulse": 30}, seconds=3)
    assert way * (death["chest"][-1] - death["chest"][0])[0] > 0.4


def test_a_hand_goes_to_the_wound_and_the_head_bows():
    death = die({"clutch": True}, {"hitbox": "spine", "impulse": 20}, seconds=1)
    gaps = np.minimum(*(length(death[f"hand.{side}"] - death["spine"]) for side in "LR"))
    assert gaps[0] > 0.28 and gaps[12:].max() < 0.25
    assert death["pelvis"][16, 2] > 0.7
    assert death.track[14, part(death.rig, "head"), 1, 1] < -0.6


@pytest.mark.parametrize("side", [1, -1])
def test_the_hips_stay_up_in_a_sideways_stagger(side):
    death = die({"stagger": True}, {"direction": [side, 0, 0], "impulse": 80}, seconds=2)
    assert death["pelvis"][:24, 2].min() > 0.75 * death["pelvis"][0, 2]


def test_bracing_hands_land_first_and_slow_the_head():
    impacts = []
    for behavior in ({}, {"brace": True}):
        death = die(behavior, FROM_BEHIND | {"impulse": 70}, seconds=2)
        head = death["head"][:, 2]
        impacts.append((-np.diff(head) * 24)[head[1:] < 0.35].max())
    assert impacts[1] < 0.7 * impacts[0]
    assert max(death.seconds_until(f"hand.{side}", 0.16) for side in "LR") < death.seconds_until("chest", 0.3)


@pytest.mark.parametrize("direction", [[0.8, -0.6, 0], [-0.95, -0.3, 0]])
def test_both_hands_break_a_fall_from_a_slanting_hit(direction):
    death = die({"brace": True}, {"direction": direction, "impulse": 55}, seconds=2.5)
    assert max(death.seconds_until(f"hand.{side}", 0.16) for side in "LR") < death.seconds_until("chest", 0.3)
    assert (death["head"][-1] - death["pelvis"][0]) @ direction > 0.5


def test_the_limbs_flail_in_a_long_flight():
    paths = []
    for behavior in ({}, {"brace": True}):
        death = die(behavior, seconds=1.5, scene={"ground": -30})
        paths.append(length(np.diff((death["hand.L"] - death["chest"])[8:], axis=0)).sum())
    assert paths[1] > 2 * paths[0]


def test_writhing_weakens_and_ends():
    death = die({"writhe": {"duration": 4}}, seconds=8)
    motion = length(np.diff(death.track[..., :3, 3], axis=0)).mean(1)
    early, late, after = (motion[round(24 * start) :][:48].sum() for start in (1.2, 3.2, 6.4))
    assert early > 1.3 * late > 0
    assert early > 0.15
    assert after == 0


@pytest.mark.parametrize("behavior", [{}, ACTED])
@pytest.mark.parametrize("seconds", [1.2, 3.5])
def test_dying_takes_about_the_dying_time(behavior, seconds):
    death = die(behavior | {"dying_time": seconds}, {"impulse": 30}, seconds=seconds + 1.5)
    assert death.seconds_until("pelvis", 0.3) == pytest.approx(seconds, abs=0.4)


@pytest.mark.slow
def test_the_dying_time_is_met_after_kept_frames():
    rig, scene = die(ACTED, seconds=5).rig, bpy.context.scene
    api.lock_fall(scene, rig, until=HIT + 20)
    rig.deadweight.behavior.dying_time = 3
    assert play(rig).seconds_until("pelvis", 0.3) == pytest.approx(3, abs=0.4)


def test_a_hit_to_the_head_drops_the_body_at_once():
    death = die(ACTED | {"dying_time": 3}, {"hitbox": "head", "impulse": 20}, seconds=2)
    assert death.seconds_until("pelvis", 0.3) < 0.8


@pytest.mark.parametrize(
    "ragdoll", [{"tone": 0}, {"tone": 0, "preset": "buckle"}, {"tone": 0, "preset": "slump"}]
)
def test_a_body_without_tone_gains_no_energy(ragdoll):
    die(ACTED | {"writhe": True}, {"impulse": 0}, character={"ragdoll": ragdoll}, seconds=3)
    energies = []
    for snapshot in take_snapshots(bpy.context.scene, list(range(HIT + 1, 70, 4))):
        bodies = snapshot["characters"]["Guard"]["bodies"].values()
        each = (
            b["mass"] * (9.81 * b["position"][2] + np.square(b["linear_velocity"]).sum() / 2) for b in bodies
        )
        energies.append(sum(each))
    assert np.diff(energies).max() < 0.005 * energies[0]
    assert energies[-1] < 0.3 * energies[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_slump_slides_down_a_wall_and_stays_there(seed):
    wall = block("Wall", [4, 0.2, 2.5], [0, 0.6, 1.25])
    death = die(
        hit={"impulse": 50}, character={"ragdoll": {"preset": "slump"}}, object=[wall], seed=seed, seconds=5
    )
    assert death.seconds_until("pelvis", 0.3) > 0.8
    assert death["chest"][-1, 2] > 0.3
    assert max(death[f"foot.{side}"][-1, 2] for side in "LR") < 0.2


@pytest.mark.slow
@pytest.mark.parametrize(("behind", "beside"), [(0.5, 0.5), (0.9, 0.7)])
def test_a_slump_slides_down_in_a_corner(behind, beside):
    walls = [block("A", [4, 0.2, 2.5], [0, behind, 1.25]), block("B", [0.2, 4, 2.5], [beside, 0, 1.25])]
    hit, slump = {"direction": [1, 1, 0], "impulse": 45}, {"ragdoll": {"preset": "slump"}}
    death = die(hit=hit, character=slump, object=walls, seconds=5)
    assert death.seconds_until("pelvis", 0.3) > 0.8
    assert death["chest"][-1, 2] > 0.3


@pytest.mark.parametrize(
    "support",
    [block("Table", [2, 1, 0.78], [0, -0.85, 0.39]), block("Rail", [3, 0.06, 0.06], [0, -0.35, 0.95])],
)
def test_a_slump_stays_on_a_table_or_a_railing(support):
    death = die(
        hit=FROM_BEHIND | {"impulse": 45},
        character={"ragdoll": {"preset": "slump"}},
        object=[support],
        seconds=6,
    )
    assert death["chest"][-1, 2] > 0.7
    assert np.minimum(death["foot.L"], death["foot.R"])[24:, 2].max() < 0.25
    assert apart(*death.track[[-6, -1]]) == 0


def test_neither_two_characters_nor_two_seeds_fall_alike():
    first, second = (die(seed=seed, seconds=1)["head"][-1] for seed in (0, 1))
    assert length(first - second) > 0.01
    cast = [{"name": name, "action": "Idle", "location": [8 * n, 0, 0]} for n, name in enumerate("AB")]
    kills = [{"frame": HIT, "type": "kill", "target": name} for name in "AB"]
    one, other = map(play, api.build({"frames": [1, 18], "character": cast, "event": kills}).values())
    assert length(one["head"][-1] + (8, 0, 0) - other["head"][-1]) > 0.01


@pytest.mark.slow
@pytest.mark.parametrize("way", [1, -1])
def test_a_death_has_the_same_steps_and_side_at_any_frame_rate(way):
    found = []
    for fps in (12, 24, 60):
        death = die(ACTED, {"direction": [0, way, 0], "impulse": 90, "frame": 1}, fps=fps)
        death = Death(fps, death.rig, bones(bpy.context.scene, death.rig, range(1, 4 * fps + 1)))
        feet = np.array([death[f"foot.{side}"][: 7 * fps // 6 + 1 : fps // 6] for side in "LR"])
        found.append((feet, death.faces_up()))
    assert all(length(feet - found[1][0]).max() < 0.02 for feet, _ in found)
    assert {side for _, side in found} == {way == 1}


def test_an_acted_death_scrubs_and_bakes_as_it_plays():
    death = die(ACTED, seconds=3)
    scene, frames = bpy.context.scene, [60, 9, 33, 20]
    live = death.track[[frame - HIT for frame in frames]]
    assert apart(live, bones(scene, death.rig, frames)) < MM
    api.bake(scene)
    assert apart(live, bones(scene, death.rig, frames)) < MM


def test_a_blast_in_mid_stagger_takes_the_body_off_its_feet():
    blast = {"type": "explosion", "frame": HIT + 8, "position": [1, 0.3, 0.5], "amount": 1, "impulse": 400}
    death = die({"stagger": {"steps": 6}}, events=[blast], seconds=2)
    assert death.seconds_until("pelvis", 0.3) < 1.5
    assert death["pelvis"][-1, 0] < -1


@pytest.mark.slow
@pytest.mark.parametrize("file", ["m2m_horse.glb", "kaykit_knight.glb"])
def test_every_behavior_at_once_lays_any_body_down(shared, file):
    character = {"file": str(shared / "rigs" / file), "action": ""}
    death = die(ACTED | {"writhe": {"duration": 1}}, {"hitbox": ""}, character=character, seconds=8, scene={})
    assert death["head"][-1, 2] < 0.7 * death["head"][0, 2]
    assert apart(*death.track[[-6, -1]]) == 0

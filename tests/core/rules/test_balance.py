import pytest

from tests.core.rules.stages import SphereStage

STAGGERS = {"behavior": {"stagger": True}}
REACTIONS = ("stagger", "knockdown", "ragdoll_start", "ragdoll_stop")
FALLS = ["knockdown", "ragdoll_start", "ragdoll_stop"]


def hit(impulse, time=1, **fields):
    return time, "damage", {"amount": 10, "direction": [0, 1, 0], "impulse": impulse} | fields


@pytest.mark.parametrize(("impulse", "logged"), [(40, []), (50, ["stagger"]), (170, FALLS)])
def test_a_harder_hit_staggers_and_then_knocks_down(play, impulse, logged):
    assert play(hit(impulse), **STAGGERS).types(*REACTIONS) == logged
    assert play(hit(impulse)).types(*REACTIONS) == []


def test_the_mass_comes_from_the_scene_or_else_the_settings(play):
    heavy = STAGGERS | {"ragdoll": {"mass": 200}}
    assert play(hit(100), **heavy).types(*REACTIONS) == []
    assert play(hit(100), stage=SphereStage(masses={"C": 20}), **heavy).types(*REACTIONS) == FALLS


def test_a_fatal_or_refused_hit_causes_no_reaction(play):
    assert play(hit(200, amount=500), **STAGGERS).types(*REACTIONS) == ["ragdoll_start"]
    assert play(hit(200), health={"invincible": True}, **STAGGERS).types(*REACTIONS) == []


def test_a_hard_hit_keeps_a_body_down_without_pushing_it_twice(play):
    game = play(hit(200), hit(200, time=2), **STAGGERS)
    assert [event.impulse[1] for event in game.logged("knockdown")] == [200, 0]
    assert game.times("ragdoll_stop") == [4.5]


@pytest.mark.parametrize(("distance", "logged"), [(2, FALLS), (4, ["stagger"])])
def test_a_near_blast_knocks_down(play, distance, logged):
    blast = 1, "explosion", {"amount": 10, "impulse": 180, "radius": 6}
    stage = SphereStage(owners={"C": (0, distance, 0)})
    assert play(blast, stage=stage, **STAGGERS).types(*REACTIONS) == logged


def test_a_hit_that_also_empties_an_attribute_staggers_once(play):
    poise = {"Poise": {"reaction": "stagger"}}
    assert play(hit(80, extra={"Poise": 100}), attributes=poise, **STAGGERS).types(*REACTIONS) == ["stagger"]


def test_the_event_needs_no_setting_but_a_character_on_its_feet(play):
    game = play((1, "stagger"), (2, "knockdown"), (3, "stagger"), (4, "kill"), (5, "stagger"))
    assert game.times("stagger") == [1]
    assert game.reasons == ["down", "dead"]

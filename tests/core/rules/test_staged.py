import math

import pytest

from deadweight.core.errors import InputError
from deadweight.core.rules.scene_queries import Landing, Placement
from tests.core.rules.stages import SphereStage

PAIR = {"character": [{"name": "C", "hitboxes": {"chest": 2}}, {"name": "D", "hitboxes": {"chest": 1}}]}
CLIPS = {"death": "animation", "clips": {"forward": "Pitch", "backward": "Topple"}}
AT_POINT = {"min_delay": 1, "max_delay": 1, "place": "spawn_point"}


def shot(time, **fields):
    return time, "shot", {"amount": 60, "impulse": 10, **fields}


def line(**more):
    return SphereStage({"C": (0, 3, 0), "D": (0, 6, 0)}, **more)


@pytest.mark.parametrize(
    ("events", "settings"),
    [
        ([shot(1)], {}),
        ([(1, "explosion", {"amount": 1})], {}),
        ([], {"top": {"pickup": [{}]}}),
        ([(1, "kill")], {"respawn": AT_POINT, "top": {"spawn_point": [{}]}}),
        ([(1, "kill", {"direction": [0, 1, 0]})], {"health": CLIPS}),
    ],
)
def test_without_a_stage_geometry_asks_for_run(play, events, settings):
    with pytest.raises(InputError, match="deadweight run"):
        play(*events, **settings)


def test_a_later_shot_passes_over_someone_who_has_dropped(play):
    stage = line()
    first, second = play(shot(2), shot(1), top=PAIR, stage=stage).logged("damage")
    assert (first.target, first.health_damage, first.hitbox) == ("C", 120, "chest")
    assert (first.position, first.impulse) == ((0, 2.5, 0), (0, 10, 0))
    assert (second.target, second.health_damage) == ("D", 60)
    assert stage.asked == sorted(stage.asked)


def test_cover_and_range_stop_a_shot(play):
    assert play(shot(1), top=PAIR, stage=line(cover=[(0, 1, 0)])).logged()[-1].end == (0, 0.5, 0)
    assert play(shot(1, range=2), top=PAIR, stage=line()).types() == ["shot"]


def test_a_muzzle_aims_the_shot_and_the_attacker_is_not_hit(play):
    stage = line(objects={"Gun": Placement((0, 9, 0), z=(0, 1, 0))})
    (hit,) = play(shot(1, object="Gun", axis="-z", attacker="D"), top=PAIR, stage=stage).logged("damage")
    assert (hit.target, hit.attacker, hit.direction) == ("C", "D", (0, -1, 0))


def test_a_shot_pushes_a_dead_body_without_damage(play):
    game = play((1, "kill"), shot(2, position=[0, 0, -1]), top=PAIR, stage=line())
    assert game.reasons == ["dead"]
    assert [event.impulse for event in game.logged("push")] == [(0, 10, 0)]


def test_a_hit_without_a_hitbox_is_followed_to_one(play):
    game = play(
        (1, "damage", {"amount": 5, "position": [0, 0, 0], "direction": [0, 1, 0]}),
        top=PAIR,
        stage=line(cover=[(0, 1, 0)]),
    )
    assert game.values("Health", 1) == [90]


def test_an_explosion_falls_off_and_reaches_each_owner_once_unmultiplied(play):
    game = play((1, "explosion", {"amount": 80, "impulse": 200, "radius": 10}), top=PAIR, stage=line())
    hits = [(event.health_damage, event.impulse[1]) for event in game.logged("damage")]
    assert hits == [pytest.approx((60, 150)), pytest.approx((36, 90))]


@pytest.mark.parametrize(("line_of_sight", "hits"), [(False, 2), (True, 0)])
def test_an_explosion_can_need_a_line_of_sight(play, line_of_sight, hits):
    blast = 1, "explosion", {"amount": 10, "radius": 10, "line_of_sight": line_of_sight}
    assert len(play(blast, top=PAIR, stage=line(cover=[(0, 1, 0)])).logged("damage")) == hits


def test_landings_hurt_unless_the_body_is_already_down(play):
    stage = SphereStage(falls={"C": [Landing(1, 3), Landing(3, 30), Landing(5, 30)]})
    game = play((2, "knockdown", {"duration": 2}), health={"fall": {}}, stage=stage)
    assert game.times("damage") == [1, 5]
    assert play(health={"fall": {"detect": False}}, stage=stage).logged() == []


def test_a_pickup_waits_until_it_would_heal_and_is_taken_once(play):
    hits = [(time, "damage", {"amount": 30}) for time in (2, 5)]
    game = play(*hits, top={"pickup": [{"amount": 20}]}, stage=SphereStage({"C": (0, 0, 0)}))
    assert game.times("pickup", "heal") == [2.1, 2.1]
    assert game.values("Health", 9) == [60]


def test_a_pickup_that_is_always_taken_goes_on_touch(play):
    walker = SphereStage({"C": lambda time: (time - 4, 0, 0)})
    game = play(top={"pickup": [{"always": True, "radius": 0.55}]}, stage=walker)
    assert (game.types(), game.times("pickup")) == (["pickup"], [3])


def test_owners_who_respawn_together_take_different_free_points_of_their_group(play):
    points = [{"position": [x, 0, 5], "ground_snap": True, "heading": 90} for x in (10, 20, 30)] + [
        {"group": "blue"}
    ]
    cast = [{"name": name, "respawn": AT_POINT} for name in "CDE"]
    stage = SphereStage({"C": (0, 0, 0), "D": (0, 0, 0), "E": (20, 0, 0)})
    game = play(
        (1, "kill"), (1, "kill", {"target": "D"}), top={"character": cast, "spawn_point": points}, stage=stage
    )
    assert {(event.position, event.heading) for event in game.logged("respawn")} == {
        ((10, 0, 0), 90),
        ((30, 0, 0), 90),
    }


def test_with_every_point_occupied_the_respawn_is_at_the_start(play):
    top = {
        "character": [{"name": "C", "respawn": AT_POINT}],
        "prop": [{"name": "Crate"}],
        "spawn_point": [{}],
    }
    game = play((1, "kill"), top=top, stage=SphereStage())
    assert game.logged("respawn")[0].place == "start"
    assert "occupied" in game.history.warnings[0]


@pytest.mark.parametrize(
    ("shape", "inside"),
    [("sphere", lambda p: math.hypot(*p) <= 1), ("box", lambda p: max(map(abs, p)) <= 1 and not p[2])],
)
def test_a_region_scatters_positions_and_headings(play, shape, inside):
    kills = [(time, "kill") for time in range(9)]
    game = play(
        *kills,
        respawn=AT_POINT,
        top={"spawn_point": [{"shape": shape, "random_facing": True}]},
        stage=SphereStage(),
    )
    respawns = game.logged("respawn")
    assert all(inside(event.position) for event in respawns)
    assert len({event.position for event in respawns}) == len({event.heading for event in respawns}) == 9


@pytest.mark.parametrize(
    ("direction", "clip"), [([0, -1, 0], "Pitch"), ([0, 1, 0], "Topple"), (None, "Topple")]
)
def test_the_death_clip_follows_the_side_of_the_hit(play, direction, clip):
    game = play((1, "kill", {"direction": direction}), health=CLIPS, stage=SphereStage())
    assert [event.action for event in game.logged("death_clip", "ragdoll_start")] == [clip]

import pytest

CAMERA = {"camera_kick": {"camera": "Camera"}}


def test_a_death_clip_can_hand_over_to_the_ragdoll(play):
    game = play(
        (1, "kill"), health={"death": "animation", "clips": {"forward": "Pitch", "ragdoll_after": 0.5}}
    )
    assert game.times("death_clip", "ragdoll_start") == [1, 1.5]


def test_a_crate_spawns_debris_and_disappears(play):
    aftermath = {"spawn": ["Planks"], "remove": ["Lid"], "deactivate_after": 0}
    game = play(
        (1, "kill"), top={"character": [], "prop": [{"name": "C", "health": {"aftermath": aftermath}}]}
    )
    assert [event.object for event in game.logged("spawn_object", "remove_object")] == ["Planks", "Lid"]
    assert not game.state(1).active


def test_a_respawn_restores_the_layer_and_cancels_the_deactivation(play):
    game = play((1, "kill"), (2, "respawn"), health={"aftermath": {"layer": 5, "deactivate_after": 2}})
    assert [game.state(time).layer for time in (0, 1, 2)] == [None, 5, None]
    assert game.logged("active") == []


def test_a_respawn_can_follow_deactivation(play):
    respawn = {"min_delay": 1, "max_delay": 1, "on_death": False, "on_deactivation": True}
    game = play(
        (1, "kill"),
        (6, "active", {"value": False}),
        respawn=respawn,
        health={"aftermath": {"deactivate_after": 2}},
    )
    assert game.times("respawn") == [4, 7]
    assert game.state(7).active


def test_a_scheduled_revive_cancels_a_later_respawn(play):
    game = play((1, "kill"), health={"revive_after": 1}, respawn={})
    assert (game.types("revive", "respawn"), game.times("revive")) == (["revive"], [2])


def test_a_fatal_hit_plays_only_the_death_sound_and_a_refused_one_shows_nothing(play):
    feedback = {f"{kind}_sounds": [f"{kind}.wav"] for kind in ("damage", "heal", "death")}
    events = [(1, "damage", {"amount": 30}), (2, "heal", {"amount": 99}), (3, "kill"), (4, "kill")]
    game = play(*events, feedback=feedback | {"popups": True, "hit_effect": "Spark"})
    assert [event.file.stem for event in game.logged("sound")] == ["damage", "heal", "death"]
    assert [event.amount for event in game.logged("popup")] == [-30, 30, -100]
    assert game.times("hit_effect") == [1, 3]


@pytest.mark.parametrize(("impulse", "roll"), [(40, 0.375), (80, 0.75), (8000, 1.5)])
def test_the_camera_kick_begins_at_death_and_scales_up_to_a_cap(play, impulse, roll):
    game = play(
        (1, "kill", {"direction": [1, 0, 0], "impulse": impulse}), ragdoll={"start_delay": 2}, top=CAMERA
    )
    assert [(event.time, event.rotation) for event in game.logged("camera_kick")] == [(1, (0, 0, roll))]


def test_a_knockdown_kicks_unscaled_and_only_with_a_camera(play):
    assert play((1, "knockdown"), top=CAMERA).logged("camera_kick")[0].rotation == (0, 0, 0.75)
    assert play((1, "knockdown")).logged("camera_kick") == []

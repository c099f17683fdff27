"""Faults are shown once, and leave nothing half made."""

import itertools

import bpy
import pytest

import deadweight
from deadweight.addon import data, physics
from deadweight.addon.animation import channels
from deadweight.addon.blender.generated import Role
from deadweight.addon.rig import floor, mounts
from deadweight.addon.rig.mounts import ragdoll_objects
from tests import shots
from tests.production import shot
from tests.production.shot import ops


def fail(monkeypatch, holder, name, *, after=0):
    """Make a function raise, once it has been called so many times."""
    real, calls = getattr(holder, name), itertools.count()

    def failing(*arguments, **options):
        if next(calls) >= after:
            raise MemoryError("injected")
        return real(*arguments, **options)

    monkeypatch.setattr(holder, name, failing)


def test_an_error_in_the_handler_is_shown_once_and_hides_the_old_fall(guard, saved, monkeypatch, capfd):
    with monkeypatch.context() as patch:
        fail(patch, physics, "simulate")
        for step in (1, 2):
            guard.location.x = step
            assert not shot.has_fallen()
            shot.poses()
        assert "injected" in shot.messages()
    assert capfd.readouterr().err.count("Traceback") == 1
    assert bpy.data.scenes.keys() == ["Scene"]
    guard.location.x = 0
    assert shot.same(saved.poses, shot.poses())
    assert shot.messages() == ""


def test_a_bad_setting_is_named_once_with_its_mend(guard, capfd):
    data.owner_data(guard).health.shield = "Helth"
    assert not shot.has_fallen()
    assert "Did you mean 'Health'?" in shot.messages()
    assert capfd.readouterr().err.count("Helth") == 1


def refused(operator, **options):
    before = shot.inventory(), shots.rig_state(bpy.data.objects["Guard"])
    with pytest.raises(RuntimeError, match="injected"):
        operator(**options)
    assert (shot.inventory(), shots.rig_state(bpy.data.objects["Guard"])) == before


@pytest.mark.parametrize(
    ("holder", "name", "after"),
    [(mounts.Generated, "store", 9), (floor, "write_hull", 0)],
    ids=["body", "floor"],
)
def test_a_failed_set_up_leaves_the_file_as_it_was(scene, monkeypatch, holder, name, after):
    guard = deadweight.api.add_mannequin(scene, "Guard")
    shot.select(guard)
    fail(monkeypatch, holder, name, after=after)
    refused(ops.set_up)
    assert not guard.keys()
    assert scene.rigidbody_world is None


def test_a_failed_update_of_the_ragdoll_keeps_the_artists_edits(guard, monkeypatch):
    body = next(each for each in ragdoll_objects(guard, Role.BODY) if each.parent_bone == "pelvis")
    body.rigid_body.mass, body.scale.x = 30, 1.5
    body.data.vertices[0].co.x += 0.1
    before = shot.poses()
    shot.select(guard)
    with monkeypatch.context() as patch:
        fail(patch, mounts.Generated, "store", after=20)
        refused(ops.generate_ragdoll, reset=True)
    ops.generate_ragdoll()
    assert shot.same(before, shot.poses())


def test_a_failed_bake_leaves_the_live_fall(guard, saved, monkeypatch):
    actions = bpy.data.actions.keys()
    with monkeypatch.context() as patch:
        fail(patch, channels, "write_curve", after=5)
        with pytest.raises(RuntimeError, match="injected"):
            ops.bake()
    assert shot.same(saved.poses, shot.poses())
    assert (bpy.data.actions.keys(), guard.animation_data.action.name) == (actions, "Walk")


@pytest.mark.slow
def test_enabling_and_disabling_fifty_times_leaks_nothing(guard, saved):
    def hooks():
        lists = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
        counts = {name: len(each) for name, each in lists.items() if isinstance(each, list)}
        return counts, dir(bpy.types), bpy.types.Object.bl_rna.properties.keys()

    deadweight.unregister()
    try:
        before = hooks()
        for _ in range(50):
            deadweight.register()
            deadweight.unregister()
        assert hooks() == before
        assert not any("deadweight" in each.__module__ for each in bpy.app.handlers.frame_change_pre)
    finally:
        deadweight.register()
    assert shot.same(saved.poses, shot.poses())

"""Random operators and edits, after any of which the set-up comes off without a trace."""

import tempfile
from pathlib import Path

import bpy
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import deadweight
from deadweight.addon import data
from deadweight.addon.animation.bake_edits import played_bakes
from deadweight.addon.blender.compat import assign_action
from deadweight.addon.blender.generated import Role, is_baked, role
from tests import shots
from tests.production import shot
from tests.production.shot import ops

pytestmark = pytest.mark.slow
NUMBERS = st.integers(0, 99)
OPERATORS = (
    *("set_up", "generate_ragdoll", "remove_ragdoll", "add_floor", "bake", "unbake", "remove_set_up"),
    *("tag_automatically", "mirror_hitboxes", "toggle_bodies"),
)


def guard():
    return bpy.data.objects["Guard"]


def pick(items, number):
    return items[number % len(items)]


def parts():
    return [item for item in bpy.data.objects if role(item) in (Role.BODY, Role.JOINT)]


def artists_work():
    """The rig, and the actions that are not bakes."""
    marks = [list(holder.keys()) for holder in (guard(), *guard().pose.bones)]
    actions = {name: shots.curves(bpy.data.actions[name]) for name in ("Walk", "Idle")}
    return shots.rig_state(guard()), marks, actions, guard().data.name


class Artist(RuleBasedStateMachine):
    """`expected` follows the artist's own edits of the rig, and nothing else."""

    def __init__(self):
        super().__init__()
        deadweight.register()
        shot.bare().pose.bones["forearm.L"].constraints.new("IK").chain_count = 2
        bpy.context.scene.frame_end = 8
        bpy.data.actions["Walk"].use_fake_user = False  # like any action that was keyed by hand
        self.expected = artists_work()
        shot.set_up(guard())
        self.folder = tempfile.TemporaryDirectory()

    @precondition(lambda _: not is_baked(guard()))
    @rule(deform_only=st.booleans(), nla=st.booleans())
    def bake_to(self, **options):
        self.press("bake_to", **options)

    @rule(name=st.sampled_from(OPERATORS))
    def press(self, name, **options):
        shot.select(guard())
        if getattr(ops, name).poll():
            try:
                getattr(ops, name)(**options)
            except RuntimeError as error:
                assert "Traceback" not in str(error)

    @precondition(lambda _: data.is_owner(guard()))
    @rule(kind=st.sampled_from(["kill", "knockdown", "damage", "respawn"]), frame=st.integers(1, 7))
    def add_event(self, kind, frame):
        shot.select(guard())
        bpy.context.scene.frame_set(frame)
        ops.add_event(type=kind)

    @rule(frame=st.integers(-5, 12))
    def scrub(self, frame):
        bpy.context.scene.frame_set(frame)

    @rule(path=st.sampled_from(["location", "rotation_euler", "scale"]), value=st.sampled_from([0.5, 2]))
    def transform(self, path, value):
        setattr(guard(), path, (value,) * 3)

    @rule(fps=st.sampled_from([12, 30]))
    def change_rate(self, fps):
        bpy.context.scene.render.fps = fps

    @precondition(lambda _: parts())
    @rule(number=NUMBERS)
    def delete_part(self, number):
        bpy.data.objects.remove(pick(parts(), number))

    @precondition(lambda _: bpy.context.scene.collection.children)
    @rule()
    def delete_collection(self):
        bpy.data.collections.remove(bpy.context.scene.collection.children[0])

    @precondition(lambda _: data.hitbox_bones(guard()))
    @rule(number=NUMBERS)
    def untag(self, number):
        data.hitbox_data(pick(data.hitbox_bones(guard()), number)).enabled = False

    @precondition(lambda _: bpy.context.scene.rigidbody_world)
    @rule()
    def delete_world(self):
        bpy.ops.rigidbody.world_remove()

    @rule(number=NUMBERS)
    def rename_a_bone_and_back(self, number):
        name = pick(guard().data.bones, number).name
        guard().data.bones[name].name = "Renamed"
        shot.messages()
        guard().data.bones["Renamed"].name = name

    @precondition(lambda _: not is_baked(guard()))
    @rule(name=st.sampled_from(["Walk", "Idle"]))
    def swap_action(self, name):
        for each in ("Walk", "Idle"):
            bpy.data.actions[each].use_fake_user = each != name
        assign_action(guard(), bpy.data.actions[name])
        self.expected[0]["action"] = name, self.expected[2][name]

    @precondition(lambda _: data.is_owner(guard()))
    @rule(edit=st.sampled_from([shot.duplicate_action, shot.push_down]))
    def bake_and_edit(self, edit):
        if not is_baked(guard()):
            shots.kill(bpy.context.scene, guard(), 3)
            self.press("bake")
        if is_baked(guard()) and guard().animation_data.action in played_bakes(guard()):
            edit(guard())

    @rule()
    def save_and_reopen(self):
        shot.reopen(shot.save(Path(self.folder.name, "step.blend")))

    @invariant()
    def removing_the_set_up_restores_the_rig(self):
        assert "Internal error" not in shot.messages()
        bpy.ops.ed.undo_push()
        shot.select(guard())
        for operator in (ops.unbake, ops.remove_set_up):
            if operator.poll():
                operator()
        shot.messages()
        assert artists_work() == self.expected
        assert bpy.data.actions["Walk"].users and bpy.data.actions["Idle"].users
        assert {role(item) for item in bpy.data.objects if item.users} <= {"", Role.FLOOR}
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()

    def teardown(self):
        self.folder.cleanup()


TestArtist = Artist.TestCase
TestArtist.settings = settings(
    max_examples=10,
    stateful_step_count=12,
    derandomize=True,
    phases=[Phase.generate],  # shrinking would take many minutes
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

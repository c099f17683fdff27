"""Every setting of a rigid body, a constraint and the world does in a fall what it does in stock Blender.

A case builds a small set twice, with and without its settings. Blender plays both, which shows that the
settings matter. Then the moving bodies are made props, whose motion is ours, and must move the same way.
"""

from dataclasses import dataclass, field

import bpy
import numpy as np
import pytest

from deadweight.addon import data, playback
from deadweight.addon.animation.proxy_constraints import is_held_by_us
from deadweight.addon.blender.rigid_body_settings import FIELD_WEIGHTS
from deadweight.core.model import Prop, Shot
from tests.shots import box, joint, key

FRAMES = range(1, 25)


def crate(scene, location=(0, 0, 1), size=(0.4, 0.4, 0.4), rotation=(0, 0, 0)):
    return box(scene, "Crate", location, size, mass=2, rotation=rotation)


def ground(scene, rotation=(0, 0, 0)):
    return box(scene, "Ground", (0, 0, -0.5), (20, 20, 1), rotation=rotation)


def dropped(scene):
    return {"ground": ground(scene), "crate": crate(scene)}


def flying(scene):
    return {"crate": crate(scene)}


def sliding(scene):
    tilt = (0, 0.3, 0)
    return {"ground": ground(scene, tilt), "crate": crate(scene, (0, 0, 0.24), rotation=tilt)}


def creeping(scene):
    """It sinks and turns too slowly to stay awake. Bullet waits for two seconds."""
    parts = swinging(scene)
    scene.gravity, scene.rigidbody_world.time_scale = (0, 0, -0.06), 4
    parts["crate"].rigid_body.use_deactivation = True
    return parts


def rounded(scene):
    """A plank whose modifier makes it three times as deep, and whose origin is in its top half."""
    parts = {"ground": ground(scene), "crate": crate(scene, size=(0.6, 0.6, 0.2))}
    array = parts["crate"].modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = 3, (0, 0, -1)
    parts["crate"].rigid_body.collision_shape = "CONVEX_HULL"
    parts["crate"].rigid_body.mesh_source = "BASE"
    return parts


def stretched(scene):
    parts = {"ground": ground(scene), "crate": crate(scene, size=(0.6, 0.3, 0.2))}
    parts["crate"].scale = (1, 2, 0.5)
    return parts


def table(scene):
    parts = {"ground": ground(scene), "crate": crate(scene, size=(1, 1, 0.1))}
    parts["crate"].rigid_body.collision_shape, parts["crate"].scale = "COMPOUND", (1, 1, 0.8)
    for x in (-0.4, 0.4):
        box(scene, "Leg", (x, 0, -0.3), (0.1, 1, 0.6), mass=1).parent = parts["crate"]
    return parts


def terrain(scene):
    parts = dropped(scene)
    parts["ground"].rigid_body.collision_shape = "MESH"
    return parts


def sinking(scene):
    parts = terrain(scene)
    parts["ground"].shape_key_add()
    lowered = parts["ground"].shape_key_add()
    for point in lowered.data:
        point.co.z -= 0.5
    key(lowered, "value", {1: 0, 5: 1})
    parts["crate"].rigid_body.collision_shape, parts["crate"].location = "SPHERE", (3, 1, 1)
    return parts


def thrown(scene):
    parts = flying(scene)
    key(parts["crate"], "location", {1: 0, 9: 1}, index=0, interpolation="LINEAR")
    return parts


def swinging(scene, kind="POINT", turn=(0, 0, 0)):
    """A crate that is held level with a post, and to one side of each of the constraint's axes."""
    parts = {"post": box(scene, "Post", (0, 0, 3), (0.1, 0.1, 0.1)), "crate": crate(scene, (0.5, 0.4, 3))}
    return parts | {"joint": joint(scene, kind, parts["post"], parts["crate"], (0, 0, 3), turn)}


def chained(scene, kind, turn=(0, 0, 0)):
    """The same between two dynamic bodies, of which the heavy one is fixed to a wall."""
    parts = swinging(scene, kind, turn)
    parts["post"].rigid_body.type, parts["post"].rigid_body.mass = "ACTIVE", 500
    joint(scene, "FIXED", box(scene, "Wall", (0, 0, 5), (0.1, 0.1, 0.1)), parts["post"], (0, 0, 3))
    for vertex in parts["post"].data.vertices:
        vertex.co *= 3
    return parts


def shelved(scene):
    parts = dropped(scene)
    return parts | {"joint": joint(scene, "GENERIC", parts["ground"], parts["crate"], (0, 0, 0))}


def blown(scene, kind="WIND"):
    parts = flying(scene)
    bpy.ops.object.effector_add(type=kind, location=(-1, 0.5, 1), rotation=(0.3, 1.2, 0))
    parts["field"] = bpy.context.object
    parts["field"].field.strength, parts["field"].field.flow = 200, 0
    scene.render.fps, scene.gravity = 30, (0, 0, -4)
    if kind == "TEXTURE":
        parts["field"].field.texture = bpy.data.textures.new("Clouds", "CLOUDS")
        parts["field"].field.texture.cloud_type, parts["field"].field.texture.noise_scale = "COLOR", 5
        parts["field"].field.strength = 40
    if kind in ("HARMONIC", "TURBULENCE"):
        parts["field"].field.strength, parts["field"].field.size = 600, 5
    if kind == "DRAG":
        parts["field"].field.linear_drag = parts["field"].field.quadratic_drag = 2
        parts["crate"].rigid_body.mass = 0.3
    return parts


def elsewhere(scene):
    return bpy.data.collections.new("Elsewhere")


@dataclass
class Case:
    build: object
    settings: dict  # by part and path. A dict is keyed, by frame, and a function is given the scene
    common: dict = field(default_factory=dict)  # for both runs
    within: float = 0.04  # m

    def __str__(self):
        return ",".join(
            f"{path}={getattr(value, '__name__', value)}" for path, value in self.settings.items()
        )


BODY, GROUND, JOINT, WORLD = (
    "crate.rigid_body.",
    "ground.rigid_body.",
    "joint.rigid_body_constraint.",
    "scene.rigidbody_world.",
)
WEIGHT = WORLD + "effector_weights."
TILT = (0.5, 0.7, 0.3)


def joint_cases():
    for build in (swinging, chained):
        for kind in ("FIXED", "HINGE", "SLIDER", "PISTON", "GENERIC"):
            yield Case(
                lambda scene, build=build: build(scene, "POINT", TILT), {JOINT + "type": kind}, within=0.06
            )
    for axis in "xyz":
        for motion, bound, other in (("lin", 0.15, "ang"), ("ang", 0.2, "lin")):
            locked = {
                f"{JOINT}{name}": value
                for kind in ("lin", "ang")
                for each in "xyz"
                if (kind, each) != (motion, axis)
                for name, value in (
                    (f"use_limit_{kind}_{each}", True),
                    (f"limit_{kind}_{each}_lower", 0),
                    (f"limit_{kind}_{each}_upper", 0),
                )
            }
            limit, spring = f"{JOINT}limit_{motion}_{axis}", axis if other == "ang" else f"ang_{axis}"
            limits = {
                f"{JOINT}use_limit_{motion}_{axis}": True,
                f"{limit}_lower": -bound,
                f"{limit}_upper": 1.5 * bound,
            }
            springs = {
                f"{JOINT}use_spring_{spring}": True,
                f"{JOINT}spring_stiffness_{spring}": 40,
                f"{JOINT}spring_damping_{spring}": 3,
            }
            yield Case(lambda scene: chained(scene, "GENERIC", TILT), limits, locked)
            yield Case(lambda scene: swinging(scene, "GENERIC_SPRING", TILT), springs, locked)
    soft = {JOINT + "use_spring_z": True, JOINT + "spring_stiffness_z": 40}
    yield Case(lambda scene: swinging(scene, "GENERIC_SPRING"), {JOINT + "spring_type": "SPRING1"}, soft, 0.1)
    for motion in ("lin", "ang"):
        names = f"use_motor_{motion}", f"motor_{motion}_target_velocity", f"motor_{motion}_max_impulse"
        motor = {JOINT + name: value for name, value in zip(names, (True, 0.8, 3), strict=True)}
        yield Case(lambda scene: swinging(scene, "MOTOR"), motor, {"scene.use_gravity": False})


CASES = [
    Case(flying, {BODY + "type": "PASSIVE"}),
    Case(flying, {BODY + "enabled": False}),
    Case(flying, {BODY + "enabled": {1: False, 10: True}}),
    Case(flying, {BODY + "enabled": {1: True, 10: False}}),
    Case(flying, {BODY + "kinematic": True}),
    Case(thrown, {BODY + "kinematic": {1: True, 8: False}}),
    Case(blown, {BODY + "mass": 8}),
    Case(flying, {BODY + "linear_damping": 0.9}),
    Case(swinging, {BODY + "angular_damping": 1}),
    Case(sliding, {BODY + "friction": 0.1}, {GROUND + "friction": 1}),
    Case(dropped, {BODY + "restitution": 0.7}, {GROUND + "restitution": 1}),
    Case(dropped, {BODY + "collision_collections": [False, True] + [False] * 18}),
    Case(
        dropped,
        {BODY + "use_margin": True, BODY + "collision_margin": 0.2},
        {BODY + "collision_shape": "CONVEX_HULL"},
    ),
    Case(terrain, {GROUND + "collision_margin": 0.2}, within=0.02),
    Case(sinking, {GROUND + "use_deform": True}),
    Case(rounded, {BODY + "mesh_source": "FINAL"}),
    Case(rounded, {BODY + "mesh_source": "DEFORM"}, {BODY + "mesh_source": "FINAL"}),
    *(Case(stretched, {BODY + "collision_shape": shape}) for shape in ("SPHERE", "CAPSULE")),
    *(Case(rounded, {BODY + "collision_shape": shape}) for shape in ("BOX", "CYLINDER", "CONE")),
    Case(
        rounded,
        {BODY + "collision_shape": "MESH"},
        {BODY + "collision_shape": "BOX", "crate.location": (0, 0, 0.3), WORLD + "use_split_impulse": True},
    ),
    Case(table, {"crate.scale": (1, 1, 1.4)}),
    Case(flying, {BODY + "use_deactivation": True, BODY + "use_start_deactivated": True}),
    Case(
        flying,
        {BODY + "use_deactivation": False},
        {BODY + "use_deactivation": True, BODY + "use_start_deactivated": True},
    ),
    Case(creeping, {BODY + "deactivate_linear_velocity": 0.01}),
    Case(creeping, {BODY + "deactivate_angular_velocity": 0.01}),
    Case(sliding, {"crate.lock_location": (True, False, False)}, {BODY + "friction": 0}),
    Case(dropped, {"crate.lock_rotation": (True, True, True)}, {"crate.rotation_euler": (0.5, 0, 0)}),
    *joint_cases(),
    Case(swinging, {JOINT + "enabled": False}),
    Case(swinging, {JOINT + "enabled": {1: True, 10: False}}, within=0.06),
    Case(swinging, {JOINT + "object1": None}),
    Case(swinging, {JOINT + "object2": None}),
    Case(shelved, {JOINT + "disable_collisions": False}),
    Case(shelved, {JOINT + "disable_collisions": True}, {JOINT + "disable_collisions": False}),
    Case(swinging, {JOINT + "use_breaking": True, JOINT + "breaking_threshold": 0.001}),
    Case(
        swinging,
        {"post.location": {1: (0, 0, 3), 12: (0, 0, 3.2)}},
        {"post.rigid_body.kinematic": True},
        0.06,
    ),
    Case(
        lambda scene: chained(scene, "FIXED"),
        {JOINT + "use_override_solver_iterations": True, JOINT + "solver_iterations": 1},
        {"post.rigid_body.mass": 0.1, WORLD + "solver_iterations": 200},
        0.1,
    ),
    Case(flying, {WORLD + "enabled": False}),
    Case(flying, {WORLD + "time_scale": 0.5}),
    Case(dropped, {WORLD + "use_split_impulse": True}, {"crate.location": (0, 0, 0.1)}),
    Case(flying, {WORLD + "collection": elsewhere}),
    Case(swinging, {WORLD + "constraints": elsewhere}),
    Case(flying, {WORLD + "point_cache.frame_start": 10}),
    *(
        # The crate's weight gives an impulse of 0.08 in one of 240 substeps a second.
        Case(
            lambda scene: swinging(scene, "FIXED"),
            {WORLD + "substeps_per_frame": substeps},
            {JOINT + "use_breaking": True, JOINT + "breaking_threshold": threshold},
            0.1,
        )
        for substeps, threshold in ((40, 0.05), (3, 0.15))
    ),
    Case(
        lambda scene: chained(scene, "FIXED"),
        {WORLD + "solver_iterations": 1000},
        {"post.rigid_body.mass": 0.02},
    ),
    Case(flying, {"scene.gravity": (3, 0, -2)}),
    Case(flying, {"scene.use_gravity": False}),
    Case(flying, {WEIGHT + "gravity": 0.3}),
    Case(blown, {WEIGHT + "all": 0.3}),
    Case(blown, {WEIGHT + "collection": elsewhere}),
    *(
        Case(lambda scene, kind=kind: blown(scene, kind), {WEIGHT + weight: 0.2}, within=0.06)
        for kind, weight in FIELD_WEIGHTS.items()
    ),
    Case(blown, {"field.field.strength": {1: 0, 10: 200}}, within=0.06),
    Case(blown, {"field.field.use_max_distance": True, "field.field.distance_max": 1.2}),
    Case(blown, {"field.rotation_euler": {1: (0, 0, 0), 10: (0, 2, 0)}}, within=0.1),
    Case(blown, {"field.hide_viewport": True}),
    Case(
        blown, {WEIGHT + "wind": 0}, {BODY + "use_deactivation": True, BODY + "use_start_deactivated": True}
    ),
]

NOT_CARRIED_OVER = {
    "apply_to_hair_growing": "Only particles read it.",
    **dict.fromkeys(("boid", "charge", "lennardjones", "curve_guide"), "Only particles feel this field."),
    "smokeflow": "It needs a fluid simulation. A warning says so.",
}


def play(scene, case, settings, *, ours=False):
    """Return the corners of the crate on each frame."""
    scene.frame_end = FRAMES[-1]
    parts = case.build(scene) | {"scene": scene}
    item = parts["crate"]
    for path, value in (case.common | settings).items():
        part, *between, name = path.split(".")
        holder = parts[part].path_resolve(".".join(between)) if between else parts[part]
        if isinstance(value, dict):
            key(holder, name, value, interpolation="BEZIER" if isinstance(value[1], tuple) else "CONSTANT")
        else:
            setattr(holder, name, value(scene) if callable(value) else value)
    if ours:
        data.write_owner(item, Prop(name=item.name))
        data.add_event(scene, Shot(frame=1, position=(50, 0, 50), direction=(0, 0, 1), amount=1, impulse=1))
        assert not playback.refresh(scene).warnings
    matrices = []
    for frame in FRAMES:
        scene.frame_set(frame)
        matrices.append(item.matrix_world.normalized())
    corners = np.array(
        [[matrix.translation + 0.2 * matrix.col[axis].xyz for axis in range(3)] for matrix in matrices]
    )
    assert not ours or is_held_by_us(item) or np.ptp(corners, axis=0).max() < 0.01
    return corners


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_setting_acts_as_in_stock_blender(scene, case):
    without, ours = play(scene, case, {}), play(empty_scene(), case, case.settings, ours=True)
    for _ in range(10):  # Now and then, Blender's threads step its world before a keyed switch reaches it.
        stock = play(empty_scene(), case, case.settings)
        if np.abs(ours - stock).max() < case.within:
            break
    assert np.abs(stock - without).max() > 2 * case.within
    assert np.abs(ours - stock).max() < case.within


@pytest.mark.parametrize(
    ("kind", "prefix"),
    [
        ("RigidBodyObject", "rigid_body."),
        ("RigidBodyConstraint", JOINT),
        ("RigidBodyWorld", WORLD),
        ("EffectorWeights", WEIGHT),
    ],
)
def test_every_setting_is_compared_or_has_a_reason(kind, prefix):
    compared = {path.partition(prefix)[2].split(".")[0] for case in CASES for path in case.settings}
    names = {each.identifier for each in getattr(bpy.types, kind).bl_rna.properties}
    assert names - {"rna_type"} - compared - NOT_CARRIED_OVER.keys() == set()

"""The constraints and drivers by which an artist's object follows its proxy.

Each bone, or the object, gets one Copy Transforms constraint, whose influence a driver reads from the
proxy's keyed `weight`.
"""

from typing import Any

from bpy.types import Object

from ..blender.compat import active_fcurves, drivers_of
from ..blender.generated import Role, role

CONSTRAINT = "Deadweight"
WEIGHT = "weight"
WEIGHT_PATH = f'["{WEIGHT}"]'
SOLVERS = ("IK", "SPLINE_IK")  # these run after every other constraint, so they must be switched off


def our_drivers(item: Object) -> list[Any]:
    return [
        curve
        for curve in drivers_of(item)
        if [variable.name for variable in curve.driver.variables] == [CONSTRAINT]
    ]


def is_held_by_us(item: Object) -> bool:
    """Return whether a rigid body is set to Animated only because it follows a pose track."""
    return any(curve.data_path == "rigid_body.kinematic" for curve in our_drivers(item))


def movable(item: Object) -> list[Any]:
    """Return what a pose track moves: an armature's pose bones, or any other object itself."""
    return list(item.pose.bones) if item.type == "ARMATURE" else [item]


def is_ours(constraint: Any) -> bool:
    """Return whether Deadweight added the constraint.

    The name is checked too, because an undo can change the target; see `proxy_of`.
    """
    return constraint.type == "COPY_TRANSFORMS" and (
        role(constraint.target) == Role.PROXY or constraint.name.split(".")[0] == CONSTRAINT
    )


def _drive(holder: Any, name: str, proxy: Object) -> Any:
    curve = holder.driver_add(name)
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.keyframe_points.clear()
    curve.driver.type = "AVERAGE"  # needs no permission to run scripts
    variable = curve.driver.variables.new()
    variable.name = CONSTRAINT
    variable.targets[0].id, variable.targets[0].data_path = proxy, WEIGHT_PATH
    return curve


def resolved(item: Object, path: str) -> Any:
    try:
        return item.path_resolve(path)
    except ValueError:
        return None


def _new_constraint(holder: Any, proxy: Object) -> Any:
    constraint = holder.constraints.new("COPY_TRANSFORMS")
    constraint.name, constraint.target, constraint.show_expanded = CONSTRAINT, proxy, False
    constraint.influence = 0.0
    if proxy.type == "ARMATURE":
        constraint.subtarget = holder.name
        constraint.owner_space = constraint.target_space = "POSE"
    return constraint


def add_proxy_constraints(item: Object, proxy: Object) -> None:
    """Add the constraints and drivers that follow the proxy. The object must have animation data."""
    driven = {curve.data_path for curve in item.animation_data.drivers}
    constraint = driver = None
    for holder in movable(item):
        for solver in holder.constraints:
            if solver.type in SOLVERS and not solver.mute and solver.path_from_id("mute") not in driven:
                _drive(solver, "mute", proxy)
        # Renaming a constraint makes Blender search all animation, so the first is named and then copied.
        constraint = holder.constraints.copy(constraint) if constraint else _new_constraint(holder, proxy)
        if item.type == "ARMATURE":
            constraint.subtarget = holder.name
        # Each change to a driver makes Blender visit all the others, so the first is copied too.
        path = constraint.path_from_id("influence")
        if driver is None or path in driven:
            driver = _drive(constraint, "influence", proxy)
        else:
            item.animation_data.drivers.from_existing(src_driver=driver).data_path = path
    is_keyed = any(curve.data_path == "rigid_body.kinematic" for curve in active_fcurves(item))
    if item.rigid_body and (is_keyed or not item.rigid_body.kinematic):
        _drive(item.rigid_body, "kinematic", proxy)


def reset_driven_values(item: Object) -> None:
    """Turn off the properties that our drivers control, until the drivers are next evaluated."""
    for curve in our_drivers(item):
        owner, _, name = curve.data_path.rpartition(".")
        if name != "kinematic" and (holder := resolved(item, owner)):
            setattr(holder, name, False)


def remove_proxy_constraints(item: Object) -> None:
    """Remove what `add_proxy_constraints` added.

    The caller must reset a rigid body's `kinematic`, in a scratch world.
    """
    for curve in our_drivers(item):
        path = curve.data_path
        item.animation_data.drivers.remove(curve)
        if path.endswith(".mute") and (solver := resolved(item, path.removesuffix(".mute"))):
            solver.mute = False
    for holder in movable(item):
        for constraint in [each for each in holder.constraints if is_ours(each)]:
            holder.constraints.remove(constraint)

# SPDX-License-Identifier: MIT-0
# Copyright the Deadweight project. Unlike the rest of Deadweight, this file is under the MIT No
# Attribution licence: use, change and ship it in any game. It comes without any warranty.
extends PhysicalBoneSimulator3D
## Runs a ragdoll that Deadweight exported. Start it as usual, with physical_bones_start_simulation().
##
## A scene file cannot say where a joint's zero angles are, or which bodies may overlap. This script
## sets both whenever the simulation starts, from the pose that the character has then. It also
## brings the ragdoll to rest.

const AXES := ["x", "y", "z"]
## The ragdoll lies still while its centre of mass stays within this many metres.
const STILL := 0.02
## The damping, in 1/s, that is added just before it is put to sleep.
const SETTLING_DAMP := 15.0
## Moving a limit makes Jolt build the joint anew, which weakens it for a moment. So that is done only
## when it is out by this many radians, and at most once in this many ticks.
const LIMIT_SLACK := 0.03
const LIMIT_TICKS := 4

## How hard each joint resists turning, as a share of the torque that holds its limb out level.
## Only with Jolt: in Godot Physics, it would push joints past their limits.
@export_range(0.0, 1.0) var joint_friction := 0.05
## After lying still for this many seconds, the ragdoll is put to sleep. At 0 that is left to the engine.
@export_range(0.0, 10.0) var settling_time := 1.5

var _bodies: Array[PhysicalBone3D] = []
var _joints: Array[Generic6DOFJoint3D] = []
var _limits := {}
var _widened := {}
var _shifts := {}
var _is_jolt: bool = "Jolt" in ProjectSettings.get_setting("physics/3d/physics_engine")
var _overlapping := {}
var _carried := []
var _is_falling := false
var _still_at := Vector3.INF
var _still_for := 0.0
var _added_damp := 0.0


func _ready() -> void:
	process_physics_priority = 1000  # after the scripts that may start the simulation
	for child in get_children():
		if child is PhysicalBone3D:
			if child.get_bone_id() < 0:
				push_error("The skeleton has no bone %s. Choose its Bone Name." % child.get("bone_name"))
				child.free()  # It would stay behind, and tear the others apart.
				continue
			_bodies.append(child)
			_fit_size(child)
	for body in _bodies:
		var joint: Generic6DOFJoint3D = body.get_node_or_null("Joint")
		if joint and joint.has_node(joint.node_a):
			_joints.append(joint)
		elif joint:
			joint.free()
	for joint in _joints:
		_limits[joint] = AXES.map(func(axis): return Vector2(
			joint.get("angular_limit_%s/lower_angle" % axis), joint.get("angular_limit_%s/upper_angle" % axis)
		))
		_join(joint)
	for body in _bodies:
		_even_out_inertia(body)
	if _is_jolt:
		for joint in _joints:
			_add_friction(joint)
	_pass_through_each_other()
	modification_processed.connect(_move_carried_bones)


func _physics_process(delta: float) -> void:
	if is_simulating_physics() != _is_falling:
		_is_falling = not _is_falling
		_carried.clear()
		_stop_settling()
		if _is_falling:
			for joint in _joints:
				_join(joint)
			_note_carried_bones()
		else:
			_pass_through_each_other()
	if _is_falling and _bodies.any(_is_awake):
		if _is_jolt:
			for index in range(Engine.get_physics_frames() % LIMIT_TICKS, _joints.size(), LIMIT_TICKS):
				_match_limits(_joints[index])
		_collide_when_apart()
		_settle(delta)


func _is_awake(body: PhysicalBone3D) -> bool:
	return not PhysicsServer3D.body_get_state(body.get_rid(), PhysicsServer3D.BODY_STATE_SLEEPING)


func _bone_in_world(bone: int) -> Transform3D:
	return get_skeleton().global_transform * get_skeleton().get_bone_global_pose(bone)


## Godot takes the scale off a physical bone, so a scaled character's shapes need it instead.
func _fit_size(body: PhysicalBone3D) -> void:
	var size := absf((_bone_in_world(body.get_bone_id()) * body.body_offset).basis.determinant()) ** (1.0 / 3)
	if absf(size - 1) < 0.001:
		return
	body.body_offset = body.body_offset.scaled_local(Vector3.ONE / size)
	for child in body.get_children():
		if child is Node3D:
			child.position *= size
		if child is CollisionShape3D:
			child.scale *= size


## A thin limb spins too easily about its length for a game's few solver steps to hold its limits.
func _even_out_inertia(body: PhysicalBone3D) -> void:
	var diagonal: float = body.get_meta("diagonal") * body.get_node("Shape").scale.x
	var inertia := Vector3.ONE * body.mass * diagonal ** 2 / 6
	PhysicsServer3D.body_set_param(body.get_rid(), PhysicsServer3D.BODY_PARAM_INERTIA, inertia)


func _add_friction(joint: Generic6DOFJoint3D) -> void:
	var gravity: float = ProjectSettings.get_setting("physics/3d/default_gravity")
	var torque := 0.0
	for body in _limb(joint.get_parent()):
		torque += body.mass * gravity * body.global_position.distance_to(joint.global_position)
	for axis in AXES:
		joint.set("angular_motor_%s/enabled" % axis, joint_friction > 0)
		joint.set("angular_motor_%s/force_limit" % axis, joint_friction * torque)


func _limb(body: PhysicalBone3D) -> Array:
	var found := [body]
	for joint in _joints:
		if joint.get_node(joint.node_a) == body:
			found += _limb(joint.get_parent())
	return found


## A joint takes the pose in which it is made as zero, so the body is turned there for a moment.
func _join(joint: Generic6DOFJoint3D) -> void:
	var parent_path := joint.node_a
	var body: PhysicalBone3D = joint.get_parent()
	var zero := _zero(joint)
	var angles := -(zero.inverse() * joint.global_basis).get_euler(EULER_ORDER_ZYX)
	var pose := body.global_transform
	body.global_transform = Transform3D(zero, joint.global_position) * joint.transform.affine_inverse()
	joint.node_a = NodePath()
	joint.node_a = parent_path
	body.global_transform = pose
	body.force_update_transform()
	# A limb that starts beyond a limit would snap back.
	_widened[joint] = range(3).map(func(index): return Vector2(
		minf(_limits[joint][index].x, angles[index]), maxf(_limits[joint][index].y, angles[index])
	))
	_shift_limits(joint, Vector3.ZERO)


## The joint's axes in the world when all its angles are zero.
func _zero(joint: Generic6DOFJoint3D) -> Basis:
	return joint.get_node(joint.node_a).global_basis * Basis(joint.get_meta("axes_in_parent").normalized())


## The limits are for Euler angles, but Jolt measures a swing and a twist. The two differ widely in a
## bent shoulder or hip, so each limit is moved by their difference in the nearest allowed pose.
func _match_limits(joint: Generic6DOFJoint3D) -> void:
	var angles := (_zero(joint).inverse() * joint.global_basis).orthonormalized().get_euler(EULER_ORDER_ZYX)
	for index in 3:
		angles[index] = clampf(angles[index], -_widened[joint][index].y, -_widened[joint][index].x)
	var turn := Basis.from_euler(angles, EULER_ORDER_ZYX).get_rotation_quaternion()
	var twist := 2 * atan(turn.x / turn.w)
	var swing := turn * Quaternion(Vector3.RIGHT, -twist)
	var shift := angles - Vector3(twist, 2 * atan(swing.y / swing.w), 2 * atan(swing.z / swing.w))
	if shift.distance_to(_shifts[joint]) > LIMIT_SLACK:
		_shift_limits(joint, shift)


func _shift_limits(joint: Generic6DOFJoint3D, shift: Vector3) -> void:
	_shifts[joint] = shift
	for index in 3:
		var limits: Vector2 = _widened[joint][index]
		joint.set("angular_limit_%s/lower_angle" % AXES[index], clampf(limits.x + shift[index], -PI, PI))
		joint.set("angular_limit_%s/upper_angle" % AXES[index], clampf(limits.y + shift[index], -PI, PI))


func _pass_through_each_other() -> void:
	for index in _bodies.size():
		var body := _bodies[index]
		_overlapping[body] = _bodies.slice(0, index).filter(func(other): return not _are_joined(body, other))
		for other in _overlapping[body]:
			body.add_collision_exception_with(other)


func _are_joined(body: PhysicalBone3D, other: PhysicalBone3D) -> bool:
	for joint in _joints:
		if joint.get_parent() in [body, other] and joint.get_node(joint.node_a) in [body, other]:
			return true
	return false


## Bodies that start inside each other would fly apart, so they collide only once they are clear.
func _collide_when_apart() -> void:
	var query := PhysicsShapeQueryParameters3D.new()
	for body in _overlapping:
		if _overlapping[body].is_empty():
			continue
		var shape: CollisionShape3D = body.get_node("Shape")
		query.shape = shape.shape
		query.transform = shape.global_transform
		var settled := _bodies.filter(func(each): return each not in _overlapping[body])
		query.exclude = Array(settled.map(func(each): return each.get_rid()), TYPE_RID, "", null)
		var near := get_world_3d().direct_space_state.intersect_shape(query, 64).map(func(hit): return hit.collider)
		for other in _overlapping[body].filter(func(each): return each not in near):
			body.remove_collision_exception_with(other)
			_overlapping[body].erase(other)


func _settle(delta: float) -> void:
	var centre := Vector3.ZERO
	var mass := 0.0
	for body in _bodies:
		centre += body.global_position * body.mass
		mass += body.mass
	if settling_time <= 0 or _still_at.distance_to(centre / mass) > STILL:
		_stop_settling()
		_still_at = centre / mass
		return
	_still_for += delta
	_add_damp(SETTLING_DAMP * smoothstep(settling_time / 3, settling_time, _still_for))
	if _still_for > settling_time:
		_stop_settling()
		for body in _bodies:
			body.linear_velocity = Vector3.ZERO
			body.angular_velocity = Vector3.ZERO
		for body in _bodies:
			PhysicsServer3D.body_set_state(body.get_rid(), PhysicsServer3D.BODY_STATE_SLEEPING, true)


func _stop_settling() -> void:
	_still_for = 0.0
	_add_damp(0.0)


func _add_damp(rate: float) -> void:
	if rate != _added_damp:
		for body in _bodies:
			body.linear_damp = maxf(body.linear_damp + rate - _added_damp, 0.0)
			body.angular_damp = maxf(body.angular_damp + rate - _added_damp, 0.0)
		_added_damp = rate


func _note_carried_bones() -> void:
	var skeleton := get_skeleton()
	if not _bodies.any(func(body): return body.has_meta("carries")):
		return
	for body in _bodies:
		# Moving a carried bone also moves the bones below it, so the bodies' own bones are set again.
		_carried.append([body.get_bone_id(), body, body.body_offset.affine_inverse()])
		for bone_name in body.get_meta("carries", []):
			var bone := skeleton.find_bone(bone_name)
			if bone >= 0:
				_carried.append([bone, body, body.global_transform.affine_inverse() * _bone_in_world(bone)])
	_carried.sort_custom(func(one, other): return one[0] < other[0])  # Imported parents come first.


func _move_carried_bones() -> void:
	var from_world := get_skeleton().global_transform.affine_inverse()
	for entry in _carried:
		if entry[1].is_simulating_physics():
			get_skeleton().set_bone_global_pose(entry[0], from_world * entry[1].global_transform * entry[2])

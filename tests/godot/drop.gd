# Drops each given ragdoll scene on a floor of its own, and reports its bodies and bones as it falls.
# A case is {scene, scale, push}. It may have an animation and a time to start from, and `buckle`,
# which knocks the shins forwards.
extends SceneTree

const TICKS := 480
const EVERY := 6


func _initialize() -> void:
	await physics_frame
	for case in JSON.parse_string(FileAccess.get_file_as_string("res://given.json")):
		print("RESULT ", JSON.stringify(await drop(case)))
	quit()


func rows(transform: Transform3D) -> Array:
	var x := transform.basis.x
	var y := transform.basis.y
	var z := transform.basis.z
	var at := transform.origin
	return [[x.x, y.x, z.x, at.x], [x.y, y.y, z.y, at.y], [x.z, y.z, z.z, at.z]]


func add_floor(stage: Node) -> void:
	var ground := StaticBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = Vector3(60, 2, 60)
	shape.position.y = -1
	ground.add_child(shape)
	stage.add_child(ground)


func drop(case: Dictionary) -> Dictionary:
	var stage := Node3D.new()
	var character: Node3D = load(case.scene).instantiate()
	add_floor(stage)
	character.scale *= case.scale
	character.position.y += 0.05
	stage.add_child(character)
	root.add_child(stage)
	var simulator: PhysicalBoneSimulator3D = character.find_child("Ragdoll")
	var skeleton := simulator.get_skeleton()
	var bodies := simulator.get_children()
	# What the simulator does to the bones can only be read while the skeleton updates.
	var bones := {}
	var read_bones := func():
		for bone in skeleton.get_bone_count():
			bones[skeleton.get_bone_name(bone)] = skeleton.global_transform * skeleton.get_bone_global_pose(bone)
	skeleton.skeleton_updated.connect(read_bones)
	if case.has("animation"):
		var player: AnimationPlayer = character.find_child("AnimationPlayer")
		player.play(Array(player.get_animation_list()).filter(func(name): return case.animation in name)[0])
		player.seek(case.time, true)
		player.pause()
	for tick in 3:
		await physics_frame
	read_bones.call()
	var frames := []
	for tick in TICKS + 1:
		if tick % EVERY == 0:
			frames.append({"bodies": bodies.map(func(body): return rows(body.global_transform)), "bones": {}})
			for bone in bones:
				frames[-1].bones[bone] = rows(bones[bone])
		if tick == 0:
			simulator.physical_bones_start_simulation()
		if tick == 1:
			for body in bodies:
				body.linear_velocity = Vector3(case.push[0], case.push[1], case.push[2]) * body.global_position.y
				if case.get("buckle") and body.get_meta("part").begins_with("shin"):
					body.linear_velocity += Vector3(0, 0, 6)
		await physics_frame
	var about := bodies.map(func(body): return {
		"bone": body.get("bone_name"), "mass": body.mass, "shape": body.get_node("Shape").shape.get_class(),
		"part": body.get_meta("part"), "multiplier": body.get_meta("multiplier"),
	})
	stage.free()
	return {"bodies": about, "frames": frames, "seconds_per_frame": EVERY / 60.0}

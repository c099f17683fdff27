# Plays each clip on the character's original file, and reports the original's joints, props and shapes.
extends SceneTree


func numbers(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]


func rests(scene: Node) -> Dictionary:
	var found := {}
	for skeleton in scene.find_children("*", "Skeleton3D", true, false):
		for bone in skeleton.get_bone_count():
			var rest: Transform3D = skeleton.global_transform * skeleton.get_bone_global_rest(bone)
			var path := "%s:%s" % [scene.get_path_to(skeleton), skeleton.get_bone_name(bone)]
			found[path] = [rest.basis.x, rest.basis.y, rest.basis.z, rest.origin].map(numbers)
	return found


func pose(scene: Node) -> Dictionary:
	var found := {"joints": {}, "meshes": {}, "shapes": {}}
	for skeleton in scene.find_children("*", "Skeleton3D", true, false):
		for bone in skeleton.get_bone_count():
			var joint: Transform3D = skeleton.global_transform * skeleton.get_bone_global_pose(bone)
			found.joints[skeleton.get_bone_name(bone)] = numbers(joint.origin)
	for holder in scene.find_children("*", "BoneAttachment3D", true, false):
		holder.on_skeleton_update()
	for mesh in scene.find_children("*", "MeshInstance3D", true, false):
		var box: AABB = mesh.get_aabb()
		found.meshes[mesh.name] = range(8).map(func(i): return numbers(mesh.global_transform * box.get_endpoint(i)))
		for shape in mesh.get_blend_shape_count():
			found.shapes[mesh.mesh.get_blend_shape_name(shape)] = mesh.get_blend_shape_value(shape)
	return found


func _process(_delta: float) -> bool:
	for pair in JSON.parse_string(FileAccess.get_file_as_string("res://given.json")):
		var original: Node = load(pair.original).instantiate()
		var exported: Node = load(pair.clip).instantiate()
		root.add_child(original)
		root.add_child(exported)
		var own: AnimationPlayer = exported.find_children("*", "AnimationPlayer", true, false)[0]
		var clip := own.get_animation(own.get_animation_list()[-1])
		var result := {"seconds": clip.length, "unbound": [], "poses": [], "own_poses": []}
		result["rests"] = [rests(original), rests(exported)]
		for track in clip.get_track_count():
			var path := clip.track_get_path(track)
			if not original.has_node(NodePath(path.get_concatenated_names())):
				result.unbound.append(str(path))
		for scene in [original, exported]:
			var player := AnimationPlayer.new()
			var library := AnimationLibrary.new()
			scene.add_child(player)
			library.add_animation("clip", clip)
			player.add_animation_library("", library)
			player.play("clip")
			for time in pair.times:
				player.seek(time, true)
				result["poses" if scene == original else "own_poses"].append(pose(scene))
		print("RESULT ", JSON.stringify(result))
		original.free()
		exported.free()
	return true

extends Suite


func test_only_the_editor_has_sources_and_the_cook() -> void:
	var in_editor := OS.has_feature("editor")
	check_equal(ClassDB.class_exists(&"JinkCook"), in_editor)
	check_equal(ResourceLoader.exists("res://addons/jink/editor/importer.gd"), in_editor)

	# Godot RL Agents asserts that the file is there.
	check(FileAccess.file_exists("res://models/godot_flyby.onnx"))
	check_equal(FileAccess.get_size("res://models/godot_flyby.onnx") > 0, in_editor)

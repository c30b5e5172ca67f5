@tool
extends Suite

const OPEN_SIZE := "res://sources/open_size.onnx"


func test_a_changed_file_reloads_in_the_running_game() -> void:
	# The scene must also survive being saved by the editor, whose nodes only hold their properties.
	EditorInterface.open_scene_from_path("res://reloading.tscn")
	EditorInterface.save_scene_as("res://reloading.tscn", false)
	EditorInterface.play_custom_scene("res://reloading.tscn")
	await wait_until(func() -> bool: return FileAccess.file_exists("user://step_1"))
	await _drop_in("res://models/counter_times_ten.onnx", "res://models/changing.onnx")
	await wait_until(func() -> bool: return FileAccess.file_exists("user://step_10"))
	EditorInterface.stop_playing_scene()

	# Had the agent lost its state, its count would also have made a step down.
	var steps := Array(DirAccess.get_files_at("user://")).filter(func(file: String) -> bool: return "step" in file)
	check_equal(steps, ["step_1", "step_10"])


func test_a_refusal_is_an_error_that_names_the_option() -> void:
	var path := "res://models/dropped.onnx"
	await _drop_in(OPEN_SIZE, path)
	check_error("In the Import dock, give the option 'dim' this: T=")

	var settings := ConfigFile.new()
	settings.load(path + ".import")
	settings.set_value("params", "dim", PackedStringArray(["T=1"]))
	settings.save(path + ".import")
	EditorInterface.get_resource_filesystem().reimport_files([path])
	check_equal((load(path) as JinkModel).run([1, 2]), floats([-1, -2]))


func test_files_that_are_no_models_are_refused() -> void:
	await _drop_in("res://project.godot", "res://models/text.onnx")
	check_error("JinkCook.cook: res://models/text.onnx")
	await _drop_in("res://project.godot", "res://models/text.jink")
	check_error("JinkModel.set_cooked")


func test_options_reach_the_cook() -> void:
	var cook := JinkCook.new()
	var shaped := cook.cook(OPEN_SIZE, {shape = ["", " x = N, frames, 2 "], dim = "frames=3"})
	check_equal(shaped.get_inputs()[0].shape, PackedInt64Array([1, 3, 2]))
	check_equal(cook.cook("res://models/sum.onnx", {freeze = "b=5"}).run([1, 2]), floats([6, 7]))
	check(cook.cook("res://models/sum.onnx", {state = "y=b"}).get_inputs()[1].state)
	check(not cook.cook("res://models/counter.onnx", {conventions = false}).get_inputs()[1].state)
	check_equal(cook.cook("res://models/counter.onnx", {output = "total"}).get_outputs()[0].name, "total")

	var narrow := cook.cook("res://models/godot_ships.onnx", {weights = "int8"})
	check(narrow.cooked.size() * 2 < model_named("godot_ships").cooked.size())
	check("output" in cook.get_notes())
	check_refused(cook.cook("res://models/godot_ships.onnx", {precision = "int8", max_error = 1e-9}), "error")


func test_wrong_options_are_refused() -> void:
	var cook := JinkCook.new()
	check_refused(cook.cook(OPEN_SIZE, {dims = "T=1"}), "there is no option 'dims'")
	check_refused(cook.cook(OPEN_SIZE, {dim = "T"}), "option 'dim': expected NAME=32")
	check_refused(cook.cook(OPEN_SIZE, {dim = "T=99999999999"}), "expected a size")
	check_refused(cook.cook(OPEN_SIZE, {dim = 3}), "option 'dim': expected an array, not int")
	check_refused(cook.cook(OPEN_SIZE, {weights = "f8"}), "expected f32, f16, int8 or int4")
	check_refused(cook.cook("res://absent.onnx"), "absent.onnx")


func test_the_help_shows_the_class_reference() -> void:
	EditorInterface.get_script_editor().goto_help("class_name:JinkCrowd")
	await wait_until(_help_says.bind("Runs many agents that share a model"))


func _help_says(words: String) -> bool:
	var labels := EditorInterface.get_script_editor().find_children("*", "RichTextLabel", true, false)
	return labels.any(func(label: RichTextLabel) -> bool: return words in label.get_parsed_text())


## Copies a file into the project, and lets the editor find it as it does when its window gets the focus.
func _drop_in(source: String, target: String) -> void:
	var files := EditorInterface.get_resource_filesystem()
	DirAccess.copy_absolute(source, target)
	files.scan()
	await files.resources_reimported
	await get_tree().create_timer(0.5).timeout

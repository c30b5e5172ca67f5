@tool
extends EditorImportPlugin
## Cooks a model into a [JinkModel]. A .jink file is cooked already, so it is only checked.


func _get_importer_name() -> String:
	return "jink.model"


func _get_visible_name() -> String:
	return "Jink Model"


func _get_recognized_extensions() -> PackedStringArray:
	return ["onnx", "crvo", "jink"]


func _get_resource_type() -> String:
	return "JinkModel"


func _get_save_extension() -> String:
	return "res"


func _get_preset_count() -> int:
	return 0


func _get_import_options(path: String, _preset: int) -> Array[Dictionary]:
	if _is_cooked(path):
		return []
	return [
		{name = "shape", default_value = PackedStringArray()},
		{name = "dim", default_value = PackedStringArray()},
		{name = "stream", default_value = ""},
		{name = "bound", default_value = 0},
		{name = "freeze", default_value = PackedStringArray()},
		{name = "output", default_value = PackedStringArray()},
		{name = "state", default_value = PackedStringArray()},
		{name = "keep_state", default_value = false},
		{name = "noise", default_value = PackedStringArray()},
		{name = "conventions", default_value = true},
		_choice("weights", "f32,f16,int8,int4"),
		_choice("precision", "f32,int16,int8,auto"),
		{name = "max_error", default_value = 0.0, property_hint = PROPERTY_HINT_RANGE, hint_string = "0,1,0.00001"},
		{name = "winograd", default_value = true},
		{name = "strip_names", default_value = false},
	]


func _get_option_visibility(_path: String, _option: StringName, _options: Dictionary) -> bool:
	return true


func _import(
	source: String, save_path: String, options: Dictionary, _variants: Array[String], _files: Array[String]
) -> Error:
	var model := _load_cooked(source) if _is_cooked(source) else _cook(source, options)
	if model == null:
		return ERR_PARSE_ERROR
	return ResourceSaver.save(model, "%s.%s" % [save_path, _get_save_extension()])


static func _choice(option: String, choices: String) -> Dictionary:
	return {name = option, default_value = "f32", property_hint = PROPERTY_HINT_ENUM, hint_string = choices}


static func _is_cooked(path: String) -> bool:
	return path.get_extension().to_lower() == "jink"


static func _load_cooked(path: String) -> JinkModel:
	var model := JinkModel.new()
	model.cooked = FileAccess.get_file_as_bytes(path)
	return model if model.is_loaded() else null


static func _cook(path: String, options: Dictionary) -> JinkModel:
	var cook := JinkCook.new()
	var model := cook.cook(path, options)
	if cook.get_notes():
		print("%s:\n%s" % [path, cook.get_notes().strip_edges()])
	return model

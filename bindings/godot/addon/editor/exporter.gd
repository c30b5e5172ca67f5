@tool
extends EditorExportPlugin
## Leaves Jink's editor scripts out of a game. Godot itself exports a model's cooked bytes in place of its source.


## Exporters run in the order of their names, and this one must see a script before "GDScript" has exported it.
func _get_name() -> String:
	return "Addon Jink"


func _export_file(path: String, type: String, _features: PackedStringArray) -> void:
	if path.begins_with("res://addons/jink/editor/"):
		skip()
	elif type == "JinkModel" and ResourceLoader.exists("res://addons/godot_rl_agents/sync.gd"):
		# Godot RL Agents asserts that the source is there, so it gets an empty file of that name.
		add_file(path, PackedByteArray(), false)

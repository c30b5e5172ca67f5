extends Node
## Runs the suites, from the editor's program or as an exported game.

const SUITES: Array[GDScript] = [
	preload("res://suites/model.gd"),
	preload("res://suites/crowd.gd"),
	preload("res://suites/bad_input.gd"),
	preload("res://suites/audio.gd"),
	preload("res://suites/godot_rl.gd"),
	preload("res://suites/contents.gd"),
]


func _ready() -> void:
	var failures := 0
	for script in SUITES:
		var suite: Suite = script.new()
		add_child(suite)
		failures += await suite.run_tests()
	print("%d checks failed" % failures)
	get_tree().quit(1 if failures else 0)

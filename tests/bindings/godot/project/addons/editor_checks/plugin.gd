@tool
extends EditorPlugin


func _ready() -> void:
	if "--check-editor" not in OS.get_cmdline_user_args():
		return
	await get_tree().create_timer(1.0).timeout
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	var suite: Suite = preload("suite.gd").new()
	add_child(suite)
	var failures := await suite.run_tests()
	print("%d checks failed" % failures)
	get_tree().quit(1 if failures else 0)

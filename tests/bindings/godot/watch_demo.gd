extends SceneTree
## Plays the demo, saves a picture at the path on the command line, and checks that the fish find food and rewind.

const FRAMES := 330
const FRAMES_BACK := 20


func _initialize() -> void:
	var sea: Node2D = (load("res://sea.tscn") as PackedScene).instantiate()
	root.add_child(sea)
	(sea.get_node("Scheduler") as JinkScheduler).budget_usec = 1_000_000  # A busy machine must change nothing.
	await process_frame
	root.warp_mouse(Vector2(930, 420))
	var fed_at_first := _count_near_food(sea)
	RenderingServer.render_loop_enabled = false  # Drawing without a GPU is slow.
	await _wait(FRAMES)
	RenderingServer.render_loop_enabled = true
	await _wait(2)
	root.get_texture().get_image().save_png(OS.get_cmdline_user_args()[0])
	RenderingServer.render_loop_enabled = false
	if _count_near_food(sea) < 2 * fed_at_first:
		push_error("The fish have not found the food.")

	var shoal: JinkCrowd = sea.get_node("Scheduler/Shoal")
	var minds := shoal.save()
	await _wait(FRAMES_BACK)
	var space := InputEventKey.new()
	space.keycode = KEY_SPACE
	space.pressed = true
	Input.parse_input_event(space)
	Input.flush_buffered_events()
	await _wait(FRAMES_BACK)
	if shoal.save() != minds:
		push_error("Rewinding has not brought the crowd back.")
	quit()


func _wait(frames: int) -> void:
	for frame in frames:
		await process_frame


func _count_near_food(sea: Node2D) -> int:
	var count := 0
	for fish: Node2D in sea.get_node("Scheduler/Shoal").get_children():
		for bloom: Vector2 in sea.call("_blooms"):
			count += int(fish.position.distance_to(bloom) < 100)
	return count

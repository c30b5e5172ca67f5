extends Suite


func test_policies_give_the_bits_of_the_c_api() -> void:
	var policies: Dictionary = cases().policies
	for policy: String in policies:
		var case: Dictionary = policies[policy]
		var model := model_named(policy)
		check_equal(model.get_fingerprint(), case.fingerprint)

		var inputs := {}
		for input: String in case.inputs:
			inputs[input] = Marshalls.base64_to_raw(case.inputs[input]).to_float32_array()
		model.set_noise(true, case.seed)
		var outputs := model.run_named(inputs)
		for output: String in case.steps[0]:
			check_equal(_encode(outputs[output]), case.steps[0][output])

		var crowd := make_crowd(model, 1)
		crowd.seed = case.seed
		for step: Dictionary in case.steps:
			for input: String in inputs:
				crowd.observe(0, inputs[input], input)
			crowd.run()
			for output: String in step:
				check_equal(_encode(crowd.read(0, output)), step[output])


func test_run_takes_any_number_of_rows() -> void:
	var model := model_named("wide_counter")
	check_equal(model.run(floats([1, 2, 3])), floats([6]))
	check_equal(model.run(floats([1, 2, 3, 4, 5, 6])), floats([6, 15]))
	check_equal(model.run(floats([])), floats([]))
	check_equal(model.run([1, 2.5, true], "recurrent_out"), floats([4.5]))


func test_run_named_takes_state_and_other_types() -> void:
	var outputs := model_named("counter").run_named({x = [1, 2], recurrent_in = [10, 20]})
	check_equal(outputs.recurrent_out, floats([11, 22]))
	check_equal(model_named("lookup").run(PackedInt64Array([2, 0])), floats([5, 6, 1, 2]))


func test_sizes_may_vary() -> void:
	check_equal(model_named("frames").run([1, 2, 3, 4, 5, 6]), floats([-1, -2, -3, -4, -5, -6]))
	check_equal(model_named("frames").run([]), floats([]))
	check_equal(model_named("image").run_named({x = range(6)}, {x = [1, 2, 3]}).y, floats([0, 3, 1, 4, 2, 5]))
	check_equal(model_named("nonzero").run_named({x = [0, 1, 0, 1]}).places, PackedInt64Array([1, 3]))


func test_a_stream_starts_from_silence() -> void:
	check_equal(model_named("filter").run(range(48)).slice(0, 3), floats([0, 0.5, 1.25]))


func test_noise_follows_its_seed() -> void:
	var model := model_named("dice")
	model.set_noise(true, 5)
	var first := model.run_named({})
	check(model.run_named({}) != first)
	model.set_noise(true, 5)
	check_equal(model.run_named({}), first)
	model.set_noise(false)
	check_equal(model.run_named({}).y, floats([0, 0]))


func test_a_model_describes_itself() -> void:
	var model := model_named("shoal")
	var senses: Dictionary = model.get_inputs()[0]
	check_equal([senses.name, senses.type, senses.size, senses.state], ["senses", "f32", 12, false])
	check_equal(senses.shape, PackedInt64Array([1, 12]))
	check_equal(model.get_outputs()[1].state, true)
	check_equal(model.get_metadata().actions, "turn, thrust")


func test_cooked_files_and_accented_names_import() -> void:
	var cooked: JinkModel = load("res://models/counter.jink")
	check_equal(cooked.cooked, model_named("counter").cooked)
	check_equal(model_named("größe über").run([1, 2]), floats([-1, -2]))


func test_threads_share_a_model_while_it_is_replaced() -> void:
	var versions := [model_named("counter").cooked, model_named("counter_times_ten").cooked]
	var model: JinkModel = model_named("counter").duplicate()
	var right := PackedByteArray()
	right.resize(4000)
	var run_one := func(index: int) -> void: right[index] = int(model.run([index])[0] in [index * 1.0, index * 10.0])
	var group := WorkerThreadPool.add_group_task(run_one, right.size(), 4, true)
	for turn in 200:
		model.cooked = versions[turn % 2]
	WorkerThreadPool.wait_for_group_task_completion(group)
	check_equal(right.count(1), right.size())


func test_runs_show_in_the_monitors() -> void:
	var rows := PackedFloat32Array()
	rows.resize(100_000)
	model_named("counter").run(rows)
	await get_tree().process_frame
	await get_tree().process_frame
	check(Performance.get_custom_monitor(&"Jink/Rows run") >= rows.size())
	check(Performance.get_custom_monitor(&"Jink/Run time (ms)") > 0)
	await wait_until(func() -> bool: return Performance.get_custom_monitor(&"Jink/Rows run") == 0)


static func _encode(array: Variant) -> String:
	return Marshalls.raw_to_base64(array.to_byte_array())

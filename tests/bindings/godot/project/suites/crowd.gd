extends Suite


func test_each_agent_keeps_its_state() -> void:
	var crowd := make_crowd(model_named("counter"), 0)
	for id: int in [30, 10, 20]:
		crowd.add_agent(id)
	check_equal(crowd.get_agents(), PackedInt64Array([10, 20, 30]))
	check_equal(_step(crowd, [1, 2, 3]), floats([1, 2, 3]))
	crowd.reset_agent(20)
	check_equal(crowd.read_all(), floats([1, 0, 3]))
	crowd.remove_agent(10)
	check_equal(_step(crowd, [5, 5]), floats([5, 8]))
	check_equal(crowd.read(30), floats([8]))


func test_only_agents_that_ask_are_run() -> void:
	var crowd := make_crowd(model_named("dice"), 2)
	crowd.ask(0)
	crowd.ask(1)
	crowd.withdraw(1)
	check_equal([crowd.is_waiting(0), crowd.is_waiting(1)], [true, false])
	crowd.run()
	check_equal([crowd.has_actions(0), crowd.has_actions(1)], [true, false])
	check(crowd.read(0) != floats([0, 0]))
	crowd.noise = false
	crowd.ask(0)
	crowd.run()
	check_equal(crowd.read(0), floats([0, 0]))


func test_each_agent_has_its_own_sizes() -> void:
	var crowd := make_crowd(model_named("image"), 2)
	crowd.observe(0, range(6), "x", [1, 2, 3])
	crowd.observe(1, [7], "x", [1, 1, 1])
	crowd.run()
	check_equal([crowd.read(0), crowd.read(1)], [floats([0, 3, 1, 4, 2, 5]), floats([7])])


func test_nodes_are_run_together_after_the_physics_frame() -> void:
	var crowd := make_crowd(model_named("counter"), 0)
	var below := _add_agent(crowd)
	var beside := JinkAgent.new()
	beside.crowd = crowd
	add_child(beside)
	check_equal([below.get_id(), beside.get_id(), beside.crowd], [0, 1, crowd])
	below.observe([2])
	beside.observe([3])
	check(below.is_waiting() and not below.has_actions())
	await crowd.ran
	check_equal([below.read(), beside.read()], [floats([2]), floats([3])])
	await get_tree().process_frame

	below.reparent(self)
	check_equal(below.read(), floats([2]))
	below.reset()
	check(not below.has_actions())
	below.free()
	check_equal(crowd.get_agents(), PackedInt64Array([1]))


func test_a_budget_leaves_the_latest_requests_waiting() -> void:
	var model := model_named("counter")
	var scheduler := JinkScheduler.new()
	scheduler.budget_work = 4 * model.get_work()
	add_child(scheduler)
	var crowd := make_crowd(model, 10, scheduler)
	crowd.observe_all(range(1, 11))
	await crowd.ran
	check_equal(crowd.read_all(), floats([1, 2, 3, 4, 0, 0, 0, 0, 0, 0]))
	check_equal(scheduler.get_last_frame(), {"answered": 4, "waiting": 6, "failed": 0, "work": scheduler.budget_work})

	scheduler.budget_work = 0
	scheduler.threads = 2
	await wait_until(func() -> bool: return not crowd.is_waiting(9))
	check_equal(crowd.read_all(), floats(range(1, 11)))
	check(Performance.get_custom_monitor(&"Jink/Agents left waiting") >= 6)


func test_a_crowd_that_leaves_its_scheduler_runs_by_itself() -> void:
	var scheduler := JinkScheduler.new()
	scheduler.budget_usec = 0
	add_child(scheduler)
	var crowd := make_crowd(model_named("counter"), 1, scheduler)
	crowd.observe(0, [1])
	await scheduler.ran
	check(crowd.is_waiting(0))
	await get_tree().process_frame
	crowd.reparent(self)
	scheduler.free()
	await wait_until(crowd.has_actions.bind(0))


func test_a_rollback_repeats_the_bits_under_a_budget() -> void:
	var model := model_named("shoal")
	var scheduler := JinkScheduler.new()
	scheduler.budget_work = 7 * model.get_work() + 100
	add_child(scheduler)
	var crowd := make_crowd(model, 20, scheduler)
	var play := func(frames: Array) -> Array:
		var actions := []
		for frame: int in frames:
			crowd.observe_all(range(20 * 12).map(func(index: int) -> float: return sin(index * frame)))
			scheduler.run()
			actions.append(crowd.read_all())
		return actions

	play.call(range(1, 5))
	var snapshot := crowd.save()
	var first: Array = play.call(range(5, 15))
	check(play.call(range(5, 15)) != first)
	crowd.remove_agent(3)
	crowd.restore(snapshot)
	check_equal(play.call(range(5, 15)), first)


func test_a_node_that_returns_takes_its_agent_over() -> void:
	var crowd := make_crowd(model_named("counter"), 0)
	var agent := _add_agent(crowd, 7)
	_step(crowd, [4])
	var snapshot := crowd.save()
	var alone := agent.save()
	agent.free()
	crowd.restore(snapshot)
	check_equal(_add_agent(crowd, 7).read(), floats([4]))
	_add_agent(crowd, 8).restore(alone, 7)
	check_equal(_step(crowd, [1, 2]), floats([5, 6]))


func test_agents_keep_their_state_through_a_reload() -> void:
	var model: JinkModel = model_named("counter").duplicate()
	var crowd := make_crowd(model, 1)
	_step(crowd, [1])
	model.cooked = model_named("counter_times_ten").cooked
	check_equal(_step(crowd, [1]), floats([11]))

	model.cooked = model_named("wide_counter").cooked
	check_equal(_step(crowd, [1]), floats([21]))
	check_error("the agents stay on the earlier version")
	check_equal(_step(crowd, [1]), floats([31]))

	crowd.model = model_named("counter")
	check_equal(_step(crowd, [1]), floats([32]))


func _add_agent(crowd: JinkCrowd, id := -1) -> JinkAgent:
	var agent := JinkAgent.new()
	agent.fixed_id = id
	crowd.add_child(agent)
	return agent


func _step(crowd: JinkCrowd, observations: Array) -> PackedFloat32Array:
	crowd.observe_all(observations)
	crowd.run()
	return crowd.read_all()

extends Suite


func test_wrong_sizes_types_and_names_in_a_run() -> void:
	var model := model_named("wide_counter")
	check_refused(model.run([1, 2]), "input 'x' takes 3 numbers a row, but was given 2")
	check_refused(model.run([1, 2, 3, 4]), "so 6 for 2 rows, but was given 4")
	check_refused(model.run(PackedFloat64Array([1, 2, 3])), "takes a PackedFloat32Array, not PackedFloat64Array")
	check_refused(model.run([1, "2", 3]), "element 1 is String")
	check_refused(model.run(null), "not Nil")
	check_refused(model.run([1, 2, 3], "z"), "no output 'z'. It has 'y', 'recurrent_out'")
	check_refused(model.run_named({z = [1]}), "no input 'z'")
	check_refused(model_named("sum").run([1, 2]), "use run_named()")
	check_refused(model_named("sum").run_named({a = [1, 2]}), "input 'b' is missing")
	check_refused(model_named("sum").run_named({a = [1, 2], b = [1, 2, 3, 4]}), "input 'b' takes 2")
	check_refused(model_named("nonzero").run([1, 2, 3, 4]), "'places' is i64")
	check_refused(model_named("lookup").run(PackedInt64Array([3])), "token")
	check_refused(model_named("frames").run(range(18)), "'T'")
	check_refused(model_named("frames").run(range(3)), "but was given 3")
	check_refused(model_named("image").run(range(6)), "does not tell its shape")
	check_refused(model_named("image").run_named({x = range(6)}, {x = [2, 3]}), "has 3 axes")
	check_equal(model.run([1, 2, 3]), floats([6]))


func test_damaged_bytes_leave_the_old_model() -> void:
	check_refused(JinkModel.new().run([1]), "the model is empty")
	var model: JinkModel = model_named("counter").duplicate()
	model.cooked = model.cooked.slice(0, -1)
	check_error("JinkModel.set_cooked")
	check_equal(model.run([2]), floats([2]))


func test_a_refused_call_leaves_the_crowd_as_it_was() -> void:
	var crowd := JinkCrowd.new()
	add_child(crowd)
	check_refused(crowd.add_agent(0), "the crowd has no model")
	crowd.model = model_named("counter")
	crowd.capacity = 1
	crowd.add_agent(0)
	var before := crowd.save()

	check_refused(crowd.add_agent(0), "already")
	check_refused(crowd.add_agent(1), "capacity")
	check_refused(crowd.add_agent(-1), "0 or more")
	check_refused(crowd.observe(9, [1]), "agent 9")
	check_refused(crowd.observe(0, [1], "recurrent_in"), "state")
	check_refused(crowd.observe_all([1, 2]), "but was given 2")
	check_refused(crowd.read(0), "agent 0")
	check_refused(crowd.restore(before.slice(0, -1)), "snapshot")
	crowd.capacity = 5
	check_error("only while the crowd has no agents")
	crowd.model = model_named("wide_counter")
	check_error("JinkCrowd.set_model")
	crowd.model = null
	check_error("needs a model")
	crowd.set_model(Resource.new())
	check_error("expected a JinkModel, not Resource")
	check_equal([crowd.save(), crowd.capacity, crowd.model], [before, 1, model_named("counter")])


func test_one_bad_agent_does_not_stop_the_others() -> void:
	var crowd := make_crowd(model_named("lookup"), 2)
	crowd.observe_all(PackedInt64Array([99, 1]))
	check_refused(crowd.run(), "agent 0")
	check_equal(crowd.read(1), floats([3, 4]))


func test_freed_agents_and_crowds() -> void:
	var crowd := make_crowd(model_named("counter"), 0)
	var agents: Array[JinkAgent] = [JinkAgent.new(), JinkAgent.new()]
	check_refused(agents[0].observe([1]), "the agent has no crowd")
	for agent in agents:
		agent.crowd = crowd
		agent.fixed_id = 4
	agents[0].observe([1])
	check_refused(agents[1].observe([1]), "another JinkAgent of the crowd has the id 4")

	agents[0].free()
	check_refused(crowd.read(4), "agent 4")
	check_equal(agents[1].observe([1]), OK)
	crowd.free()
	check_refused(agents[1].read(), "the agent's crowd has been freed")
	agents[1].set_crowd(crowd)
	check_error("not a freed object")
	agents[1].free()


## Calls every method with drawn arguments, some of which fit. Whatever it reports, the program must go on.
func test_no_call_crashes() -> void:
	var scheduler := JinkScheduler.new()
	add_child(scheduler)
	var crowd := make_crowd(model_named("counter").duplicate(), 2, scheduler)
	var agent := JinkAgent.new()
	crowd.add_child(agent)
	var objects := [scheduler, crowd, agent, crowd.model, model_named("image").duplicate(), JinkAudioEffect.new()]
	var pool := _values_by_type(objects, crowd)

	seed(1)
	var printing := Engine.print_error_messages
	Engine.print_error_messages = false
	for turn in 20_000:
		var object: Object = objects.pick_random()
		var method: Dictionary = ClassDB.class_get_method_list(object.get_class(), true).pick_random()
		var arguments := []
		for parameter: Dictionary in method.args:
			var type: int = parameter.type if parameter.type and randf() < 0.9 else pool.keys().pick_random()
			arguments.append(pool[type].pick_random())
		object.callv(method.name, arguments.slice(0, arguments.size() - int(randf() < 0.2)))
	Engine.print_error_messages = printing
	check_equal(model_named("counter").run([2]), floats([2]))


func _values_by_type(objects: Array, crowd: JinkCrowd) -> Dictionary:
	var values := [
		null, true, false, -1, 0, 1, 2, 1 << 40, -(1 << 62), (1 << 63) - 1, NAN, "", "x", "y", "recurrent_in"
	]
	values += [[], [1], [[1]], [null], floats([1]), floats([NAN, INF, 0]), PackedStringArray(["1"]), Vector2.ONE]
	values += [PackedInt64Array(), PackedInt64Array([1, 1, 1]), PackedInt64Array([1, -1, 1 << 62])]
	values += [PackedByteArray(), PackedByteArray([1]), crowd.save(), crowd.model.cooked, model_named("filter").cooked]
	values += [{}, {x = [1]}, {x = [1, 1, 1]}, {x = [1, 1 << 40, 1 << 40]}, {x = 3}, {x = self}, {1: null}, {x = {}}]
	var pool := {}
	for value: Variant in values + objects:
		pool.get_or_add(typeof(value), []).append(value)
	return pool

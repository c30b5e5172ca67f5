extends Node
## Prints the median time of each way to run the model. The argument is what `jink bench --rows 1,1000 --json` wrote.

const AGENTS := 1000
const SAMPLES := 501
const MOST_ADDED_TO_A_CALL_USEC := 2.0
const MOST_FOR_A_CROWD_USEC := 1000.0

var _model: JinkModel = preload("res://model.jink")
var _crowd := JinkCrowd.new()
var _nodes: Array[JinkAgent] = []
var _one_row := PackedFloat32Array()
var _all_rows := PackedFloat32Array()


func _ready() -> void:
	_set_up()
	var c_api: Array = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	var single := _median_usec(_run_one_at_a_time) / AGENTS
	var crowd := _median_usec(_run_crowd)
	print("%8.2f µs  One row, C API" % c_api[0].p50_us)
	print("%8.2f µs  One row, JinkModel.run" % single)
	print("%8.0f µs  1,000 rows, C API" % c_api[1].p50_us)
	print("%8.0f µs  1,000 rows, JinkModel.run" % _median_usec(_model.run.bind(_all_rows)))
	print("%8.0f µs  1,000 agents, observe_all, run and read_all" % crowd)
	print("%8.0f µs  1,000 JinkAgent nodes, each observing and reading" % _median_usec(_run_nodes))

	var on_target: bool = single - c_api[0].p50_us < MOST_ADDED_TO_A_CALL_USEC and crowd < MOST_FOR_A_CROWD_USEC
	if not on_target:
		printerr(
			"A call may add %.0f µs, and the crowd may take %.0f." % [MOST_ADDED_TO_A_CALL_USEC, MOST_FOR_A_CROWD_USEC]
		)
	get_tree().quit(0 if on_target else 1)


func _set_up() -> void:
	_crowd.model = _model
	_crowd.capacity = AGENTS
	add_child(_crowd)
	for index in AGENTS:
		_nodes.append(JinkAgent.new())
		_crowd.add_child(_nodes[-1])

	var is_observation := func(input: Dictionary) -> bool: return not input.state and not input.noise
	var width: int = _model.get_inputs().filter(is_observation)[0].size
	for index in AGENTS * width:
		_all_rows.append(randf_range(-1, 1))
	_one_row = _all_rows.slice(0, width)


## The action must give a result, so that an error cannot pass for speed.
func _median_usec(action: Callable) -> float:
	if not action.call():
		return INF
	var times := PackedFloat64Array()
	for sample in SAMPLES:
		var start := Time.get_ticks_usec()
		action.call()
		times.append(Time.get_ticks_usec() - start)
	times.sort()
	return times[SAMPLES >> 1]


func _run_one_at_a_time() -> PackedFloat32Array:
	var actions: PackedFloat32Array
	for index in AGENTS:
		actions = _model.run(_one_row)
	return actions


func _run_crowd() -> PackedFloat32Array:
	_crowd.observe_all(_all_rows)
	return _crowd.read_all() if _crowd.run() == OK else PackedFloat32Array()


func _run_nodes() -> PackedFloat32Array:
	for node in _nodes:
		node.observe(_one_row)
	_crowd.run()
	var actions: PackedFloat32Array
	for node in _nodes:
		actions = node.read()
	return actions

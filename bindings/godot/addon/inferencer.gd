class_name JinkInferencer
extends Object
## Runs the policies of Godot RL Agents on Jink, without .NET.
##
## In [code]addons/godot_rl_agents/onnx/wrapper/ONNX_wrapper.gd[/code], change one line:
## [codeblock]
## var inferencer_script = JinkInferencer
## [/codeblock]
## The methods with capitals have the names that Godot RL Agents calls.

## What Godot RL Agents passes for [code]state_ins[/code], a placeholder that its policies hand back.
const STATE_PLACEHOLDER := 1.0

var _model: JinkModel
var _state_size := 0
var _observation_sizes: Dictionary[String, int] = {}

## The results that [method run_together] has ready, with the next one last.
var _answers: Array[Dictionary] = []


## Runs all the agents that share a policy at once, and returns [param observations]. The calls that the Sync node
## then makes for each agent get the results. Extend the Sync node's script with:
## [codeblock]
## func _get_obs_from_agents(agents: Array = all_agents):
##     return JinkInferencer.run_together(agents, super(agents))
## [/codeblock]
static func run_together(agents: Array, observations: Array) -> Array:
	var batches: Dictionary[JinkInferencer, Array] = {}
	for index in agents.size():
		var agent: Object = agents[index]
		var wrapper: Object = agent.get(&"onnx_model")
		if wrapper:  # An agent that is being trained has none.
			var batch: Array = batches.get_or_add(wrapper.get(&"inferencer"), [])
			batch.append(observations[index])
	for inferencer in batches:
		inferencer._answers = inferencer._run(batches[inferencer], STATE_PLACEHOLDER)
	return observations


## Loads the imported model, and returns the size of its [code]output[/code], or 0 after an error.
func Initialize(path: String, _batch_size: int) -> int:  # gdlint: ignore=function-name
	_model = load(path.simplify_path()) as JinkModel
	if _model == null:
		push_error("%s is not an imported model. It must be in the project, and the Jink plugin enabled." % path)
		return 0
	for input: Dictionary in _model.get_inputs():
		if input.name == "state_ins":
			_state_size = input.size
		elif not input.noise:
			_observation_sizes[input.name] = input.size
	for output: Dictionary in _model.get_outputs():
		if output.name == "output":
			return output.size
	push_error("%s has no output named 'output', which Godot RL Agents needs." % path)
	return 0


## Gives [code]output[/code] and [code]state_outs[/code] as flat arrays, or nothing after an error.
## [param observation] is a Dictionary of inputs. Older versions of Godot RL Agents give only its [code]obs[/code].
func RunInference(observation: Variant, state_ins: int) -> Dictionary:  # gdlint: ignore=function-name
	if _answers.is_empty():
		_answers = _run([observation if observation is Dictionary else {"obs": observation}], state_ins)
	return _answers.pop_back() if _answers else {}


## Lets go of the model.
func FreeDisposables() -> void:  # gdlint: ignore=function-name
	_model = null
	_observation_sizes.clear()


## The result for each observation, with the first one last. After an error there are none.
func _run(observations: Array, state: float) -> Array[Dictionary]:
	var inputs := _join(observations)
	if inputs.is_empty():
		return []
	var rows := observations.size()
	if _state_size > 0:
		var states := PackedFloat32Array()
		states.resize(rows * _state_size)
		states.fill(state)
		inputs["state_ins"] = states
	var outputs := _model.run_named(inputs)
	if outputs.is_empty():
		return []

	var actions := Array(outputs.get("output", []))
	var next_states := Array(outputs.get("state_outs", []))
	var answers: Array[Dictionary] = []
	for row in range(rows - 1, -1, -1):
		answers.append({"output": _row_of(actions, row, rows), "state_outs": _row_of(next_states, row, rows)})
	return answers


## For each input, the rows of all the observations. It is empty after an error.
func _join(observations: Array) -> Dictionary:
	var inputs := {}
	for input in _observation_sizes:
		var rows := []
		for observation: Dictionary in observations:
			var row := Array(observation.get(input, []))
			if row.size() != _observation_sizes[input]:
				var facts := [_model.resource_path, _observation_sizes[input], input, row.size()]
				push_error("%s takes %d numbers as '%s', but was given %d." % facts)
				return {}
			rows.append_array(row)
		inputs[input] = rows
	return inputs


static func _row_of(values: Array, row: int, rows: int) -> Array:
	@warning_ignore("integer_division")
	var size := values.size() / rows
	return values.slice(row * size, (row + 1) * size)

extends Suite
## Calls JinkInferencer as Godot RL Agents does.


## What Godot RL Agents' controllers and its ONNXModel hold.
class Controller:
	var onnx_model := Wrapper.new()


class Wrapper:
	var inferencer: Object


func test_policies_give_the_actions_of_onnx_runtime() -> void:
	var references: Dictionary = cases().godot_rl
	check(references.size() >= 2)
	for policy: String in references:
		var reference: Dictionary = references[policy]
		var inferencer := JinkInferencer.new()
		check_equal(inferencer.Initialize("res://models/%s.onnx" % policy, 1), reference.actions[0].size())
		for row: int in reference.observations.size():
			var result := inferencer.RunInference({"obs": reference.observations[row]}, 1)
			check_equal(result.state_outs, [1.0])
			check_equal(inferencer.RunInference(reference.observations[row], 1), result)
			for index: int in reference.actions[row].size():
				var expected: float = reference.actions[row][index]
				check(absf(result.output[index] - expected) < 1e-5 * (1 + absf(expected)))
		inferencer.FreeDisposables()
		inferencer.free()


func test_agents_that_run_together_get_their_own_actions() -> void:
	var references: Dictionary = cases().godot_rl
	var inferencers := {}
	for policy: String in references:
		inferencers[policy] = JinkInferencer.new()
		inferencers[policy].Initialize("res://models/%s.onnx" % policy, 1)

	var agents: Array[Controller] = []
	var observations := []
	var alone := []
	for row in 5:
		for policy: String in references:
			agents.append(Controller.new())
			agents[-1].onnx_model.inferencer = inferencers[policy]
			observations.append({"obs": references[policy].observations[row]})
			alone.append(inferencers[policy].RunInference(observations[-1], 1))

	check_equal(JinkInferencer.run_together(agents, observations), observations)
	for index in agents.size():
		# Without an observation, only the shared run can have answered.
		check_equal(agents[index].onnx_model.inferencer.RunInference({}, 1), alone[index])

	observations[0] = {"obs": [1.0]}
	JinkInferencer.run_together(agents, observations)
	check_refused(agents[0].onnx_model.inferencer.RunInference(observations[0], 1), "but was given 1")
	for inferencer: Object in inferencers.values():
		inferencer.free()


func test_an_observation_of_twice_the_size_is_not_two_agents() -> void:
	var inferencer := JinkInferencer.new()
	check_equal(inferencer.Initialize("models\\godot_flyby.onnx", 1), 2)  # As projects from Windows spell it.
	check_refused(inferencer.RunInference(range(16), 1), "16")
	inferencer.free()


func test_other_files_are_refused() -> void:
	var inferencer := JinkInferencer.new()
	check_equal(inferencer.Initialize("res://models/cases.json", 1), 0)
	check_error("is not an imported model")
	check_equal(inferencer.Initialize("res://models/counter.onnx", 1), 0)
	check_error("no output named 'output'")
	inferencer.free()

@tool
class_name Suite
extends Node
## Runs each method whose name begins with test_. One fails if it checks nothing, or reports an error it did not expect.

var _errors := ErrorLog.new()
var _checks := 0
var _failures := 0


## Returns how many checks failed.
func run_tests() -> int:
	OS.add_logger(_errors)
	for method: Dictionary in (get_script() as Script).get_script_method_list():
		var test: String = method.name
		if not test.begins_with("test_"):
			continue
		var before := Vector2i(_checks, _failures)
		await call(test)
		check(_checks > before.x, "it checks nothing")
		for child in get_children():
			child.free()
		check_equal(_errors.take(), "")
		print("%s %s" % ["passed" if _failures == before.y else "FAILED", test])
	OS.remove_logger(_errors)
	return _failures


func check(condition: bool, complaint := "the condition is false") -> void:
	_checks += 1
	if not condition:
		_failures += 1
		print("FAILED: ", complaint, "\n", Engine.capture_script_backtraces()[0])


func check_equal(got: Variant, expected: Variant) -> void:
	check(typeof(got) == typeof(expected) and got == expected, "got %s, not %s" % [got, expected])


## Checks that an error with these words has been reported since the last such check.
func check_error(words: String) -> void:
	var reported := _errors.take()
	check(words in reported, "expected an error with '%s', but got '%s'" % [words, reported])


func check_refused(result: Variant, words: String) -> void:
	check(result == FAILED if result is int else not result, "a refused call gave %s" % [result])
	check_error(words)


func model_named(model_name: String) -> JinkModel:
	return load("res://models/%s.onnx" % model_name)


func cases() -> Dictionary:
	return (load("res://models/cases.json") as JSON).data


## A crowd in the tree, with the ids from 0 on.
func make_crowd(model: JinkModel, agents: int, parent: Node = self) -> JinkCrowd:
	var crowd := JinkCrowd.new()
	crowd.model = model
	parent.add_child(crowd)
	for id in agents:
		crowd.add_agent(id)
	return crowd


## Waits until the condition holds, and fails if it never does.
func wait_until(condition: Callable, seconds := 60) -> void:
	var deadline := Time.get_ticks_msec() + seconds * 1000
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	check(condition.call(), "waited in vain")


static func floats(values: Array) -> PackedFloat32Array:
	return PackedFloat32Array(values)

extends Node
## The game that runs while the editor imports its model again. Each time that its agent's count goes up by a new step,
## it makes a file user://step_N.

var _crowd := JinkCrowd.new()
var _count := 0.0
var _step := 0.0


func _ready() -> void:
	_crowd.model = load("res://models/changing.onnx")
	_crowd.add_agent(0)
	add_child(_crowd)


func _physics_process(_delta: float) -> void:
	_crowd.observe(0, [1.0])
	_crowd.run()
	var count: float = _crowd.read(0)[0]
	if count - _count != _step:
		_step = count - _count
		FileAccess.open("user://step_%d" % _step, FileAccess.WRITE)
	_count = count

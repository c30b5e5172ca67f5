extends Node
## The game that runs while the editor imports its model again. Each time that its agent's count changes by a new step,
## it makes a file user://step_N.

var _count := 0.0
var _step := 0.0

@onready var _agent: JinkAgent = $Agent


func _physics_process(_delta: float) -> void:
	if _agent.has_actions():
		var count: float = _agent.read()[0]
		if count - _count != _step:
			_step = count - _count
			FileAccess.open("user://step_%d" % _step, FileAccess.WRITE)
		_count = count
	_agent.observe([1.0])

@tool
class_name ErrorLog
extends Logger
## Collects the errors that the engine reports, from any thread.

var _messages := PackedStringArray()
var _mutex := Mutex.new()


## The errors since the last call, one in a line.
func take() -> String:
	_mutex.lock()
	var text := "\n".join(_messages)
	_messages.clear()
	_mutex.unlock()
	return text


func _log_error(
	_function: String,
	_file: String,
	_line: int,
	code: String,
	rationale: String,
	_notify: bool,
	_type: int,
	_backtraces: Array[ScriptBacktrace]
) -> void:
	_mutex.lock()
	_messages.append(code + rationale)
	_mutex.unlock()

extends Node2D
## A shoal of agents under a frame budget. The shark follows the mouse, and Space runs time backwards.

const FISH_SCENE := preload("res://fish.tscn")
const FISH_COUNT := 300
const SEA := Rect2(0, 0, 1280, 720)
const CELL_SIZE := 60.0
const SHARK_SPEED := 4.0
const GLOW_PERIOD := 48
const GLOW_FRAMES := 12
const BLOOM_FRAMES := 600
const HISTORY_FRAMES := 300

var _fish: Array[Fish] = []
var _frame := 0
var _history: Array[Dictionary] = []

@onready var _shoal: JinkCrowd = $Scheduler/Shoal
@onready var _shark: Node2D = $Shark
@onready var _caption: Label = $Caption


func _ready() -> void:
	seed(1)
	for index in FISH_COUNT:
		var fish: Fish = FISH_SCENE.instantiate()
		fish.position = Vector2(randf(), randf()) * SEA.size
		fish.rotation = randf() * TAU
		fish.color = Color.from_hsv(randf_range(0.04, 0.13), 0.7, 1.0)
		_shoal.add_child(fish)  # Its JinkAgent joins the crowd above it.
		_fish.append(fish)


func _physics_process(_delta: float) -> void:
	if not Input.is_key_pressed(KEY_SPACE):
		_remember()
		_advance()
	elif _history:
		_roll_back(_history.pop_back())
	_caption.text = (
		"%d fish think in %.2f ms a frame at worst. The shark follows the mouse. Hold Space to rewind."
		% [FISH_COUNT, Performance.get_custom_monitor(&"Jink/Run time (ms)")]
	)
	queue_redraw()


func _draw() -> void:
	for bloom in _blooms():
		for radius: float in [46.0, 34.0, 20.0]:
			draw_circle(bloom, radius, Color(0.4, 1.0, 0.6, 0.25 if _is_glowing() else 0.1))


func _advance() -> void:
	_frame += 1
	var to_mouse := get_local_mouse_position() - _shark.position
	if to_mouse.length() > 2.0 * SHARK_SPEED:
		_shark.rotation = to_mouse.angle()
		_shark.position += to_mouse.limit_length(SHARK_SPEED)

	var cells: Dictionary[Vector2i, Array] = {}
	for fish in _fish:
		fish.swim(SEA)
		var cell: Array = cells.get_or_add(Vector2i(fish.position / CELL_SIZE), [])
		cell.append(fish)

	var blooms := _blooms()
	for neighbours: Array in cells.values():
		for fish: Fish in neighbours:
			var to_food := _towards_nearest(blooms, fish.position) if _is_glowing() else Vector2.ZERO
			fish.look(SEA, to_food, _shark.position, neighbours)


func _remember() -> void:
	var bodies := _fish.map(func(fish: Fish) -> Array: return fish.save())
	_history.append({frame = _frame, shark = _shark.transform, bodies = bodies, minds = _shoal.save()})
	if _history.size() > HISTORY_FRAMES:
		_history.pop_front()


func _roll_back(moment: Dictionary) -> void:
	_frame = moment.frame
	_shark.transform = moment.shark
	for index in FISH_COUNT:
		_fish[index].restore(moment.bodies[index])
	_shoal.restore(moment.minds)


func _is_glowing() -> bool:
	return _frame % GLOW_PERIOD < GLOW_FRAMES


## Where the food is. It follows from the frame's number, so it rewinds with that.
func _blooms() -> PackedVector2Array:
	var turned := floorf(float(_frame) / BLOOM_FRAMES) + 0.4
	var places := PackedVector2Array()
	for index in 5:
		places.append(SEA.get_center() + Vector2.from_angle(turned + TAU * index / 5) * Vector2(440, 220))
	return places


static func _towards_nearest(places: PackedVector2Array, from: Vector2) -> Vector2:
	var nearest := places[0]
	for place in places:
		if from.distance_to(place) < from.distance_to(nearest):
			nearest = place
	return from.direction_to(nearest)

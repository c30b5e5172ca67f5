class_name Fish
extends Polygon2D
## A fish that a recurrent policy steers. It sees food only while that glows, so it has to remember where it was.

# The policy was trained with these numbers, in pixels and physics frames.
const WALL_RANGE := 70.0
const SHARK_RANGE := 190.0
const PERSONAL_RANGE := 38.0
const TURN_RATE := 0.13
const CRUISE_SPEED := 2.6
const THRUST_SPEED := 1.6
const INERTIA := 0.9

var speed := CRUISE_SPEED
var turn := 0.0

@onready var brain: JinkAgent = $Brain


## Acts on what the policy made of the last observation.
func swim(sea: Rect2) -> void:
	if not brain.has_actions():
		return
	var actions: PackedFloat32Array = brain.read()
	turn = actions[0]
	speed = lerpf(CRUISE_SPEED + THRUST_SPEED * actions[1], speed, INERTIA)
	rotation += TURN_RATE * turn
	position = (position + transform.x * speed).clamp(sea.position, sea.end)


## Observes five directions, each as the fish sees it with x ahead, and its own motion. The neighbours include itself.
func look(sea: Rect2, to_food: Vector2, shark: Vector2, neighbours: Array) -> void:
	var flow := -transform.x
	var spacing := Vector2.ZERO
	for other: Fish in neighbours:
		flow += other.transform.x
		spacing += 2.0 * _fading(position - other.position, PERSONAL_RANGE)
	var wall := position.clamp(sea.grow(-WALL_RANGE).position, sea.grow(-WALL_RANGE).end) - position

	var senses := PackedFloat32Array()
	for direction: Vector2 in [
		to_food,
		_fading(shark - position, SHARK_RANGE),
		wall / WALL_RANGE,
		flow / neighbours.size(),
		spacing.limit_length()
	]:
		senses.append(direction.dot(transform.x))
		senses.append(direction.dot(transform.y))
	senses.append((speed - CRUISE_SPEED) / THRUST_SPEED)
	senses.append(turn)
	brain.observe(senses)


## All of the fish but its memory, which the crowd's snapshot holds.
func save() -> Array:
	return [transform, speed, turn]


func restore(saved: Array) -> void:
	transform = saved[0]
	speed = saved[1]
	turn = saved[2]


## The direction of an offset, at full length when close and at none from the reach on.
static func _fading(offset: Vector2, reach: float) -> Vector2:
	return offset.normalized() * maxf(1.0 - offset.length() / reach, 0.0)

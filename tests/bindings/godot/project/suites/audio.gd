extends Suite
## Plays a signal through a bus, and captures it before and after the effect.

const FRAMES := 4096

var _effect := JinkAudioEffect.new()
var _before := AudioEffectCapture.new()
var _after := AudioEffectCapture.new()


func test_a_stream_runs_on_each_channel() -> void:
	_effect.model = model_named("filter").duplicate()
	check_equal(_effect.get_latency_frames(), 48)
	await _check_bus(48, 0.25, 0.5)
	check(Performance.get_custom_monitor(&"Jink/Audio time (ms)") > 0)


func test_the_effect_follows_a_reload() -> void:
	_effect.model = model_named("filter").duplicate()
	var reload := func() -> void: _effect.model.cooked = model_named("filter_ahead").cooked
	await _check_bus(100, 0.5, -0.25, reload)
	check_equal(_effect.get_latency_frames(), 101)


func test_a_model_that_does_not_suit_is_refused() -> void:
	_effect.model = null
	_effect.model = model_named("wide_counter")
	check_error("into as many, but 'x' is f32 [1, 3] and 'y' is f32 [1, 1]")
	_effect.model = model_named("sum")
	check_error("one input and one output")
	await _check_bus(0, 0.0, 1.0)


## Checks that the bus gives `earlier * x[t - 1] + later * x[t]`, so many frames late.
func _check_bus(lag: int, earlier: float, later: float, once_on_the_bus := Callable()) -> void:
	_before.buffer_length = 10
	_after.buffer_length = 10
	for effect: AudioEffect in [_before, _effect, _after]:
		AudioServer.add_bus_effect(0, effect)
	if once_on_the_bus:
		once_on_the_bus.call()
	AudioServer.lock()
	_before.clear_buffer()
	_after.clear_buffer()
	var player := _play_noise()
	AudioServer.unlock()
	await wait_until(_after.can_get_buffer.bind(FRAMES))
	var dry := _before.get_buffer(FRAMES)
	var wet := _after.get_buffer(FRAMES)

	var worst := 0.0
	var loudest := 0.0
	for frame in range(256, FRAMES):
		worst = maxf(worst, wet[frame].distance_to(dry[frame - lag - 1] * earlier + dry[frame - lag] * later))
		loudest = maxf(loudest, absf(dry[frame].x - dry[frame].y))
	check(loudest > 0.1, "the channels carry nothing, or the same")
	check(worst < 1e-6, "the effect is off by %f" % worst)

	player.stop()
	await get_tree().create_timer(0.3).timeout  # The audio thread lets go of the sound.
	while AudioServer.get_bus_effect_count(0):
		AudioServer.remove_bus_effect(0, 0)


func _play_noise() -> AudioStreamPlayer:
	var sound := AudioStreamWAV.new()
	sound.format = AudioStreamWAV.FORMAT_16_BITS
	sound.stereo = true
	sound.data = PackedByteArray(range(16 * FRAMES).map(func(_index: int) -> int: return randi() % 256))
	var player := AudioStreamPlayer.new()
	player.stream = sound
	add_child(player)
	player.play()
	return player

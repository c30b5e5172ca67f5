jink_add_tests(examples FOLDERS . LINK shoal_game sound_files)

add_test(NAME minimal COMMAND minimal)
set_tests_properties(minimal PROPERTIES PASS_REGULAR_EXPRESSION "tick 5, food unseen: turn \\+0\\.[5-9]")

add_test(NAME shoal_headless COMMAND shoal --headless 30 --picture shoal.png)

add_test(NAME stream_wav_input COMMAND test_examples --no-skip "--test-case=write the input")
add_test(NAME stream_wav COMMAND stream_wav ${PROJECT_BINARY_DIR}/examples/stream_wav/gate.jink hiss.wav gated.wav)
add_test(NAME stream_wav_output COMMAND test_examples --no-skip "--test-case=each channel*,a click*")
set_tests_properties(stream_wav_input PROPERTIES FIXTURES_SETUP hiss)
set_tests_properties(stream_wav PROPERTIES FIXTURES_REQUIRED hiss FIXTURES_SETUP gated)
set_tests_properties(stream_wav_output PROPERTIES FIXTURES_REQUIRED gated)

add_test(NAME stream_wav_cave COMMAND stream_wav ${PROJECT_BINARY_DIR}/examples/stream_wav/cave.jink click.wav cave.wav)
set_tests_properties(stream_wav_cave PROPERTIES FIXTURES_REQUIRED hiss FIXTURES_SETUP gated)

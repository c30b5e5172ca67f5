add_executable(bench_lengths lengths.cpp)
jink_set_flags(bench_lengths)
target_link_libraries(bench_lengths PRIVATE jink_tools)

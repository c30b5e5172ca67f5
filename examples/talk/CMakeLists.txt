add_executable(talk main.cpp)
jink_set_flags(talk)
target_link_libraries(talk PRIVATE jink::runtime)

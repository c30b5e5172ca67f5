add_executable(speak main.cpp)
jink_set_flags(speak)
target_link_libraries(speak PRIVATE jink::runtime sound_files)

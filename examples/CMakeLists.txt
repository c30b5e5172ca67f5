add_subdirectory(minimal)
add_subdirectory(shoal)
add_subdirectory(stream_wav)
add_subdirectory(speak)

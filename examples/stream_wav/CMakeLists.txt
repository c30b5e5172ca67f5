find_path(SNDFILE_INCLUDE sndfile.hh REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)

add_library(sound_files INTERFACE)
target_include_directories(sound_files SYSTEM INTERFACE ${SNDFILE_INCLUDE})
target_link_libraries(sound_files INTERFACE ${SNDFILE_LIBRARY})

add_executable(stream_wav main.cpp)
jink_set_flags(stream_wav)
target_link_libraries(stream_wav PRIVATE jink::runtime sound_files)
jink_cook(stream_wav MODEL gate/graph.nnef OUTPUT gate.jink OPTIONS --state next_level=level)
jink_cook(stream_wav MODEL cave/graph.nnef OUTPUT cave.jink OPTIONS --stream time=64)

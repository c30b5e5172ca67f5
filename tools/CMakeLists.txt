# Text and NumPy files. It needs none of Jink's libraries.
jink_find_joined_sources(sources text arrays)
add_library(jink_arrays STATIC ${sources})
jink_set_flags(jink_arrays)
target_link_libraries(jink_arrays PUBLIC fmt::fmt PRIVATE ${JINK_MINIZIP} ZLIB::ZLIB)
target_include_directories(jink_arrays SYSTEM PRIVATE ${JINK_MINIZIP_INCLUDE_DIR})

# What the two programs and the benchmarks share.
jink_find_joined_sources(sources program models lab)
set_property(SOURCE program/console.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON) # It includes windows.h.
add_library(jink_tools STATIC ${sources})
jink_set_flags(jink_tools)
target_link_libraries(jink_tools PUBLIC jink_arrays jink::cook nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)

function(jink_add_program target folder)
  jink_find_joined_sources(sources ${folder})
  add_executable(jink_${target} ${sources})
  add_executable(jink::${target} ALIAS jink_${target})
  jink_set_flags(jink_${target})
  set_target_properties(jink_${target} PROPERTIES OUTPUT_NAME ${folder})
  target_link_libraries(jink_${target} PRIVATE jink_tools)
endfunction()

jink_add_program(cook_program cook)
jink_add_program(program jink)
if(TARGET TBB::tbb)
  target_link_libraries(jink_cook_program PRIVATE TBB::tbb)
  target_compile_definitions(jink_cook_program PRIVATE JINK_HAS_TBB)
endif()

find_path(JINK_DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)

add_library(jink_test_main OBJECT main.cpp)
jink_set_flags(jink_test_main)
target_include_directories(jink_test_main SYSTEM PUBLIC ${JINK_DOCTEST_INCLUDE_DIR})
target_link_libraries(jink_test_main PUBLIC jink_schema) # The runtime's own headers include it.
target_compile_definitions(jink_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  target_compile_options(jink_test_main PUBLIC -Wno-c2y-extensions) # doctest's macros use __COUNTER__.
endif()

# jink_add_tests(name FOLDERS folder... LINK library...) makes the program test_<name> from the folders' sources.
function(jink_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LINK")
  jink_find_joined_sources(sources ${arg_FOLDERS})
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name} ${sources})
  jink_set_flags(test_${name})
  target_compile_options(test_${name} PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${MSVC}>>>:-O1>)
  target_link_libraries(test_${name} PRIVATE jink_test_main ${arg_LINK})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

jink_add_tests(linalg FOLDERS linalg kernels LINK jink::runtime)

add_subdirectory(same_bits)

jink_add_tests(pool FOLDERS engine/platform engine/runtime/pool LINK jink_test_sample Threads::Threads)
add_dependencies(test_pool same_bits_files)
target_compile_definitions(test_pool PRIVATE JINK_COOKED_SET="${JINK_COOKED_SET}")
if(NOT JINK_COOKED_SET)
  jink_find_sources(sources engine/runtime/pool/runs)
  set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
if(TARGET jink::tbb AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread") # It cannot see oneTBB's own synchronization.
  target_link_libraries(test_pool PRIVATE jink::tbb)
  target_compile_definitions(test_pool PRIVATE JINK_HAS_TBB)
endif()

if(JINK_BUILD_COOK)
  jink_add_tests(graph FOLDERS engine/cook/graph engine/cook/import engine/cook/stream loaders/api LINK jink::cook fmt::fmt)

  jink_add_tests(optimize FOLDERS engine/cook/optimize LINK jink::cook fmt::fmt)

  jink_find_joined_sources(sources support/samples)
  add_library(jink_test_samples STATIC ${sources})
  jink_set_flags(jink_test_samples)
  target_link_libraries(jink_test_samples PUBLIC jink::cook jink_schema fmt::fmt)

  jink_add_tests(runtime FOLDERS engine/format engine/runtime/plan engine/runtime/run support/heap LINK jink_test_samples)

  jink_add_tests(agents FOLDERS engine/runtime/agents support/heap LINK jink_test_samples)

  # At its full length, this is one of the release checks.
  add_executable(soak soak/soak.cpp)
  jink_set_flags(soak)
  target_link_libraries(soak PRIVATE jink_test_samples)

  add_subdirectory(loaders/onnx)

  jink_add_tests(nnef FOLDERS loaders/nnef LINK jink::cook fmt::fmt)
endif()

if(JINK_BUILD_TOOLS)
  add_subdirectory(fuzz)
endif()

if(JINK_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
add_subdirectory(compatibility)

if(JINK_BUILD_TOOLS)
  find_package(Protobuf REQUIRED)
  find_package(ONNX REQUIRED)
  jink_add_tests(tools FOLDERS tools LINK jink_tools $<IF:$<TARGET_EXISTS:ONNX::onnx>,ONNX::onnx,onnx>)
  add_dependencies(test_tools jink_cook_program jink_program)
  target_compile_definitions(test_tools PRIVATE JINK_COOK_PROGRAM="$<TARGET_FILE:jink_cook_program>"
                                                JINK_PROGRAM="$<TARGET_FILE:jink_program>")
endif()

set(files ${CMAKE_CURRENT_SOURCE_DIR}/files)

add_executable(compatibility_host host.c layouts.c)
set_target_properties(compatibility_host PROPERTIES C_STANDARD 11 LINKER_LANGUAGE CXX)
target_link_libraries(compatibility_host PRIVATE jink::runtime)
add_test(NAME compatibility COMMAND compatibility_host ${files})

add_executable(compatibility_host_0_2 0.2/host.c 0.2/layouts.c)
set_target_properties(compatibility_host_0_2 PROPERTIES C_STANDARD 11 LINKER_LANGUAGE CXX)
target_link_libraries(compatibility_host_0_2 PRIVATE jink::runtime)
add_test(NAME compatibility_0_2 COMMAND compatibility_host_0_2 ${files}/0.2)

if(JINK_BUILD_COOK)
  add_executable(make_compatibility_files_0_2 EXCLUDE_FROM_ALL 0.2/make_files.cpp)
  jink_set_flags(make_compatibility_files_0_2)
  target_link_libraries(make_compatibility_files_0_2 PRIVATE jink::cook jink_schema fmt::fmt)

  set(hashed cells.jink forests.jink selections.jink gaps.jink discrete_policy.jink sliding_windows.jink)
  list(TRANSFORM hashed PREPEND ${JINK_COOKED_SET}/)
  add_custom_target(record_compatibility COMMAND make_compatibility_files_0_2 ${files}/0.2
                    COMMAND ${CMAKE_COMMAND} -E copy ${hashed} ${files}/0.2
                    COMMAND compatibility_host_0_2 ${files}/0.2 --record VERBATIM)
  add_dependencies(record_compatibility same_bits_files)
endif()

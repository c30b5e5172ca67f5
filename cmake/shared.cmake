# The shared libraries. They reuse the static ones' objects, and export the C API and nothing else.
target_compile_definitions(jink_engine PRIVATE JINK_EXPORTS)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: jink_*; local: *; };\n")

# Adds jink::<name> as the file lib<file_name>, from the given objects.
function(jink_add_shared_library name file_name)
  add_library(jink_${name} SHARED ${ARGN})
  add_library(jink::${name} ALIAS jink_${name})
  target_compile_definitions(jink_${name} INTERFACE JINK_SHARED)
  target_include_directories(jink_${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)
  get_target_property(libraries jink_runtime LINK_LIBRARIES)
  target_link_libraries(jink_${name} PRIVATE ${libraries})

  # The prefixes keep the library's files apart from those of the jink program and the static libraries on Windows.
  set_target_properties(jink_${name} PROPERTIES OUTPUT_NAME ${file_name} PREFIX lib IMPORT_PREFIX lib LINKER_LANGUAGE CXX
                                                VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

  # Hidden visibility does not reach the standard library's templates.
  if(APPLE)
    target_link_options(jink_${name} PRIVATE "-Wl,-exported_symbol,_jink_*")
  elseif(NOT WIN32)
    target_link_options(jink_${name} PRIVATE LINKER:--gc-sections,--version-script,${PROJECT_BINARY_DIR}/exports.map)
  endif()
endfunction()

get_property(runtime_objects GLOBAL PROPERTY JINK_RUNTIME_OBJECTS)
jink_add_shared_library(shared jink ${runtime_objects})

# The cook computes constants with the runtime's kernels, so this holds both, and exports the whole API. An editor or a
# binding loads it in place of libjink.
if(JINK_BUILD_COOK)
  get_property(cook_objects GLOBAL PROPERTY JINK_COOK_OBJECTS)
  jink_add_shared_library(cook_shared jink_cook ${runtime_objects} ${cook_objects})
  target_link_libraries(jink_cook_shared PRIVATE fmt::fmt ZLIB::ZLIB)
endif()

# The Godot add-on. The target jink_godot makes the folder godot/ under the build folder: the demo, with addons/jink.
# Jink's own build adds this folder with -DJINK_BUILD_GODOT=ON. Configured alone, it uses an installed Jink.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(jink_godot LANGUAGES C CXX)
  find_package(jink REQUIRED)
  option(JINK_UNITY "Compile the sources of a folder as one, which is faster from scratch" ON)
  cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
  include(${PROJECT_SOURCE_DIR}/cmake/targets.cmake)
endif()

set(demo ${PROJECT_BINARY_DIR}/godot)
set(addon ${demo}/addons/jink)
set(generated ${PROJECT_BINARY_DIR}/generated/godot)
file(MAKE_DIRECTORY ${generated})

find_program(JINK_GODOT NAMES godot godot4 DOC "The Godot editor, which writes GDExtension's header" REQUIRED)
add_custom_command(OUTPUT ${generated}/gdextension_interface.h WORKING_DIRECTORY ${generated}
                   COMMAND ${JINK_GODOT} --headless --quiet --dump-gdextension-interface VERBATIM)

file(GLOB page_files CONFIGURE_DEPENDS reference/*.xml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file IN LISTS page_files)
  file(READ ${file} page)
  string(APPEND pages "R\"page(${page})page\",\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/reference_pages.hpp @ONLY
     CONTENT "inline constexpr const char* reference_pages[] = {\n@pages@};\n")

# The classes are compiled once, for both libraries.
jink_find_joined_sources(sources src/engine src/classes)
add_library(jink_godot_classes OBJECT EXCLUDE_FROM_ALL ${sources} ${generated}/gdextension_interface.h)
jink_set_flags(jink_godot_classes)

# The platform's name in addon/jink.gdextension, which is also its name in tools/package.
if(APPLE)
  set(system macos)
else()
  string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  set(platform ${system}-arm64)
else()
  set(platform ${system}-x64)
endif()

# Each library exports its entry alone, so that a game may load another copy of Jink beside it.
file(CONFIGURE OUTPUT ${generated}/exports.map CONTENT "{ global: jink_godot_open; local: *; };\n")
function(jink_add_godot_library kind jink_library)
  set(target jink_godot_${kind})
  jink_find_joined_sources(sources src/${kind})
  add_library(${target} SHARED EXCLUDE_FROM_ALL ${sources})
  jink_set_flags(${target})
  target_link_libraries(${target} PRIVATE jink_godot_classes ${jink_library})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME jink-${kind}-${platform}
                        LIBRARY_OUTPUT_DIRECTORY $<1:${addon}/bin> RUNTIME_OUTPUT_DIRECTORY $<1:${addon}/bin>)
  if(APPLE)
    target_link_options(${target} PRIVATE -Wl,-exported_symbol,_jink_godot_open)
  elseif(NOT WIN32)
    target_link_options(${target} PRIVATE LINKER:--version-script,${generated}/exports.map)
  endif()
endfunction()
jink_add_godot_library(game jink::runtime)
jink_add_godot_library(editor jink::cook)

configure_file(plugin.cfg.in ${generated}/plugin.cfg @ONLY)
add_custom_target(jink_godot
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/addon ${addon}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${generated}/plugin.cfg ${addon}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/demo ${demo}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${PROJECT_SOURCE_DIR}/examples/shoal/policy.onnx ${demo}
  VERBATIM)
add_dependencies(jink_godot jink_godot_game jink_godot_editor)

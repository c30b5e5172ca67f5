# jink_cook(<target> MODEL <file> [OUTPUT <file>] [EMBED <name>]
#           [WEIGHTS <type>] [PRECISION <type>] [MAX_ERROR <error>] [INPUT <file>] [OPTIONS <flag>...])
#
# Cooks a model before <target> is built, and again whenever the model, its external data or the cooker changes.
#   OUTPUT   The cooked file, relative to the current build folder. By default, the model's name with .jink.
#   EMBED    Also compiles the file into <target>. "<name>.h" then declares `name` and `name_size`, aligned so that
#            jink_model_load uses the bytes in place.
#   WEIGHTS, PRECISION, MAX_ERROR and INPUT are the flags of those names, as in PRECISION auto MAX_ERROR 0.01 INPUT
#            observations.npz. INPUT is relative to the current source folder, and is watched too.
#   OPTIONS  Further flags for `cook`, such as --dim "sequence length=1..128".
# When cross-compiling, or with a runtime-only build, set JINK_COOK_PROGRAM to a `cook` that runs on this machine.
function(jink_cook target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;OUTPUT;EMBED;WEIGHTS;PRECISION;MAX_ERROR;INPUT" OPTIONS)
  if(NOT TARGET ${target} OR NOT arg_MODEL OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: jink_cook(<target> MODEL <file> [OUTPUT <file>] [EMBED <name>] [WEIGHTS <type>] "
                        "[PRECISION <type>] [MAX_ERROR <error>] [INPUT <file>] [OPTIONS <flag>...])")
  endif()

  if(NOT JINK_COOK_PROGRAM AND TARGET jink::cook_program AND NOT CMAKE_CROSSCOMPILING)
    set(program jink::cook_program)
  else()
    find_program(JINK_COOK_PROGRAM cook DOC "Jink's cooker, for the machine that builds" REQUIRED)
    set(program ${JINK_COOK_PROGRAM})
  endif()

  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  if(DEFINED arg_INPUT)
    cmake_path(ABSOLUTE_PATH arg_INPUT NORMALIZE)
  endif()
  foreach(keyword WEIGHTS PRECISION MAX_ERROR INPUT)
    if(DEFINED arg_${keyword})
      string(TOLOWER ${keyword} flag)
      string(REPLACE _ - flag ${flag})
      list(APPEND arg_OPTIONS --${flag} "${arg_${keyword}}")
    endif()
  endforeach()
  if(arg_EMBED AND NOT arg_OUTPUT)
    set(arg_OUTPUT ${target}_models/${arg_EMBED}.jink)
  elseif(NOT arg_OUTPUT)
    get_filename_component(stem "${arg_MODEL}" NAME_WLE)
    set(arg_OUTPUT ${stem}.jink)
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  cmake_path(GET arg_MODEL FILENAME model_name)

  add_custom_command(
    OUTPUT "${arg_OUTPUT}"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
    COMMAND "${program}" "${arg_MODEL}" -o "${arg_OUTPUT}" --depfile "${arg_OUTPUT}.d" --quiet ${arg_OPTIONS}
    DEPENDS "${program}" "${arg_MODEL}" ${arg_INPUT}
    DEPFILE "${arg_OUTPUT}.d"
    COMMENT "Cooking ${model_name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${arg_OUTPUT}")
  if(arg_EMBED)
    _jink_embed(${target} "${arg_OUTPUT}" ${arg_EMBED})
  endif()
endfunction()

function(_jink_embed target cooked name)
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "jink_cook: EMBED takes a C identifier, and \"${name}\" is not one")
  endif()
  # The header's folder goes on the include path, where it would hide a standard header of the same name.
  set(headers "assert|complex|ctype|errno|features|float|limits|locale|math|memory|signal|std[a-z]+|strings?|time|wchar")
  set(keywords "auto|bool|case|char|class|const|default|double|float|int|long|main|new|private|public|short|static|this")
  if(name MATCHES "^(${headers}|${keywords})$")
    message(FATAL_ERROR "jink_cook: C or C++ has its own use for the name \"${name}\". Try EMBED ${name}_model")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_models")
  if(CMAKE_CXX_COMPILER_LOADED)
    set(source "${folder}/${name}.cpp")
  else()
    set(source "${folder}/${name}.c")
  endif()
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/jink_embed.cmake")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/jink_embed.h.in" "${folder}/${name}.h" @ONLY)
  add_custom_command(
    OUTPUT "${source}"
    COMMAND ${CMAKE_COMMAND} "-Dcooked=${cooked}" -Dname=${name} "-Dsource=${source}" -P "${script}"
    DEPENDS "${cooked}" "${script}"
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

# How Jink's own targets are compiled. Every flag is private to a target, so none reaches a host project.

# The language level, warnings and exact floating point that all of Jink's code is built with.
function(jink_set_flags target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include
                                               ${PROJECT_BINARY_DIR}/generated)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
                                             CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                             UNITY_BUILD ${JINK_UNITY} UNITY_BUILD_MODE GROUP)
  if(WIN32) # Otherwise windows.h defines min, max and small, and MSVC warns of standard functions such as fopen.
    target_compile_definitions(${target} PRIVATE NOMINMAX= WIN32_LEAN_AND_MEAN= _CRT_SECURE_NO_WARNINGS=)
  endif()
  if(MSVC)
    # /bigobj is for a folder that is compiled as one. clang-cl fuses multiply-adds even under /fp:precise.
    target_compile_options(${target} PRIVATE /W4 /permissive- /utf-8 /bigobj /fp:precise $<$<BOOL:${JINK_WERROR}>:/WX>
                           $<$<CXX_COMPILER_ID:Clang>:/clang:-ffp-contract=off>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                                             -fno-fast-math -ffp-contract=off $<$<BOOL:${JINK_WERROR}>:-Werror>
                                             $<$<CONFIG:Release>:-O2>)
    # Checking every pointer doubles the time to compile. The runtime asks for it again, and the fuzzers keep it everywhere.
    target_compile_options(${target} PRIVATE $<$<CONFIG:Asan>:-fno-sanitize=vptr,null,alignment,pointer-overflow,nonnull-attribute>)
  endif()
endfunction()

# Sets `variable` to the C++ sources under the given folders.
function(jink_find_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The same, and under JINK_UNITY each folder's sources are compiled as one. That parses the headers once, and means that
# the files of a folder cannot each have a private name that is spelled the same.
function(jink_find_joined_sources variable)
  jink_find_sources(sources ${ARGN})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# One layer of the library that ships in the game: no exceptions, no RTTI. jink::runtime joins these layers.
function(jink_add_runtime_layer target)
  add_library(${target} OBJECT ${ARGN})
  jink_set_flags(${target})
  if(MSVC)
    target_compile_options(${target} PRIVATE /GR- /EHs-c-)
    target_compile_definitions(${target} PRIVATE _HAS_EXCEPTIONS=0)
  else()
    target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-math-errno -ffunction-sections)
    # GCC pads the targets of all jumps, which gains speed only for those of loops.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-align-jumps>)
    # A page downloads its code. Only the tuned instruction set asks for speed instead.
    target_compile_options(${target} PRIVATE $<$<AND:$<BOOL:${JINK_WASM}>,$<CONFIG:Release>>:-Os>)
    # The asan preset leaves the rest unoptimized, as compiling it costs more than running it.
    target_compile_options(${target} PRIVATE $<$<CONFIG:Asan>:-O1 -fsanitize=null,alignment,pointer-overflow,nonnull-attribute>)
  endif()
  set_property(GLOBAL APPEND PROPERTY JINK_RUNTIME_OBJECTS $<TARGET_OBJECTS:${target}>)
endfunction()

# Compiles sources for size. They are for what no frame waits for, such as loading. Range checks then stay in the
# code, and the macro keeps them from calling into libc++, which a host of the release archives may not link.
function(jink_compile_for_size)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  if(NOT MSVC)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>
                                                       "-D_LIBCPP_VERBOSE_ABORT(...)=__builtin_abort()")
  endif()
endfunction()

# One layer of the offline library. jink::cook joins these layers.
function(jink_add_cook_layer target)
  add_library(${target} OBJECT ${ARGN})
  jink_set_flags(${target})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${JINK_BUILD_SHARED}>:JINK_EXPORTS>)
  set_property(GLOBAL APPEND PROPERTY JINK_COOK_OBJECTS $<TARGET_OBJECTS:${target}>)
endfunction()

# What a C program must link besides the static libraries: the C++ runtime.
if(NOT DEFINED JINK_CXX_LIBRARIES)
  set(JINK_CXX_LIBRARIES ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(REMOVE_ITEM JINK_CXX_LIBRARIES "" ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
endif()

# WebAssembly, from Emscripten or from Clang alone, is built with SIMD and without threads.
if(EMSCRIPTEN OR CMAKE_SYSTEM_PROCESSOR STREQUAL wasm32)
  set(JINK_WASM ON)
  add_compile_options(-msimd128)
else()
  find_package(Threads REQUIRED)
endif()
if(NOT CMAKE_CROSSCOMPILING)
  find_package(TBB CONFIG QUIET)
endif()

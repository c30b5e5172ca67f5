# The Python package's native module. pip builds it, through pyproject.toml at the top of the repository.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

jink_find_joined_sources(sources src)
nanobind_add_module(jink_python NB_SUPPRESS_WARNINGS ${sources})
jink_set_flags(jink_python)
set_target_properties(jink_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(jink_python PRIVATE jink::cook)

install(TARGETS jink_python LIBRARY DESTINATION jink)
if(SKBUILD)
  install(TARGETS jink_cook_program jink_program RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  if(JINK_LICENCES) # Of the libraries that tools/package compiles in.
    install(DIRECTORY ${JINK_LICENCES} DESTINATION jink)
  endif()
endif()

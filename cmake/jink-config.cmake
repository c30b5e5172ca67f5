# find_package(jink [COMPONENTS cook tbb]) gives jink::runtime and jink_cook(), and those of jink::shared,
# jink::cook_shared, jink::cook_program and jink::program that were built. The components add jink::cook and jink::tbb.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/jink-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/jink_cook.cmake")

set(jink_cook_dependencies fmt ZLIB)
set(jink_tbb_dependencies TBB)

foreach(jink_component IN LISTS jink_FIND_COMPONENTS)
  set(jink_component_file "${CMAKE_CURRENT_LIST_DIR}/jink-${jink_component}-targets.cmake")
  if(EXISTS "${jink_component_file}")
    foreach(jink_dependency IN LISTS jink_${jink_component}_dependencies)
      find_dependency(${jink_dependency})
    endforeach()
    include("${jink_component_file}")
    set(jink_${jink_component}_FOUND TRUE)
  elseif(jink_FIND_REQUIRED_${jink_component})
    set(jink_FOUND FALSE)
    set(jink_NOT_FOUND_MESSAGE "This Jink has no component \"${jink_component}\".")
  endif()
endforeach()

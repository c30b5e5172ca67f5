add_subdirectory(format)
add_subdirectory(platform)

# The half that ships in the game.
jink_find_joined_sources(sources format runtime)
jink_add_runtime_layer(jink_engine ${sources})
jink_compile_for_size(format/file.cpp format/signature.cpp runtime/load.cpp runtime/model.cpp runtime/run/runner.cpp
                      runtime/agents/crowd.cpp runtime/agents/reload.cpp runtime/agents/row_layout.cpp
                      runtime/pool/cores.cpp runtime/pool/settings.cpp runtime/pool/rhythm.cpp
                      runtime/pool/request_history.cpp runtime/run/step_event.cpp runtime/run/warm.cpp)
target_link_libraries(jink_engine PRIVATE jink_schema)
target_compile_definitions(jink_engine PRIVATE JINK_VERSION="${PROJECT_VERSION}")

get_property(objects GLOBAL PROPERTY JINK_RUNTIME_OBJECTS)
add_library(jink_runtime STATIC ${objects})
add_library(jink::runtime ALIAS jink_runtime)
set_target_properties(jink_runtime PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(jink_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(jink_runtime PRIVATE $<TARGET_NAME_IF_EXISTS:Threads::Threads>
                      INTERFACE "$<$<LINK_LANGUAGE:C>:${JINK_CXX_LIBRARIES}>")

if(WIN32)
  target_link_libraries(jink_runtime PRIVATE synchronization)
endif()

# jink/tbb.hpp: the executor on a oneTBB arena.
if(TARGET TBB::tbb)
  add_library(jink_tbb INTERFACE)
  add_library(jink::tbb ALIAS jink_tbb)
  target_link_libraries(jink_tbb INTERFACE jink::runtime TBB::tbb)
endif()

# The offline half. loaders/ joins it into jink::cook.
if(JINK_BUILD_COOK)
  jink_find_joined_sources(sources cook)
  jink_add_cook_layer(jink_offline ${sources})
  target_link_libraries(jink_offline PRIVATE jink_schema ZLIB::ZLIB)
endif()

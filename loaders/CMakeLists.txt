jink_find_joined_sources(sources nnef)
jink_add_cook_layer(jink_nnef ${sources})
target_include_directories(jink_nnef SYSTEM PRIVATE ${JINK_FAST_FLOAT_INCLUDE_DIR})

include(${PROJECT_SOURCE_DIR}/cmake/onnx_schema.cmake)
jink_write_onnx_schema("${JINK_ONNX_PROTO}" ${PROJECT_BINARY_DIR}/generated/loaders/onnx/schema.hpp)
jink_find_joined_sources(sources onnx)
jink_add_cook_layer(jink_onnx ${sources})
target_include_directories(jink_onnx SYSTEM PRIVATE ${JINK_PROTOZERO_INCLUDE_DIR})

# The choice of a loader.
jink_add_cook_layer(jink_loaders api.cpp foreign.cpp)

get_property(objects GLOBAL PROPERTY JINK_COOK_OBJECTS)
add_library(jink_cook STATIC ${objects})
add_library(jink::cook ALIAS jink_cook)
set_target_properties(jink_cook PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(jink_cook PUBLIC jink::runtime PRIVATE fmt::fmt ZLIB::ZLIB)

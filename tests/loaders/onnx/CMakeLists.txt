# The tests write their models in ONNX's text syntax, whose parser is in ONNX's own library.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
set(onnx_library onnx)
if(TARGET ONNX::onnx)
  set(onnx_library ONNX::onnx)
endif()
jink_add_tests(onnx FOLDERS . LINK jink::cook fmt::fmt ${onnx_library})
set_property(SOURCE documentation_test.cpp PROPERTY COMPILE_DEFINITIONS
             JINK_OPERATORS_PAGE="${PROJECT_SOURCE_DIR}/docs/operators.md")

# Without its data the test fails, and says what to install.
find_path(JINK_ONNX_NODE_TESTS test_abs/model.onnx PATHS /usr/share/libonnx-testdata/data/node
          DOC "The folder of ONNX's node tests")
if(JINK_BUILD_TOOLS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME onnx_node_tests COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/node_tests.py
                                        ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jink ${JINK_ONNX_NODE_TESTS} --at-least 800)
endif()

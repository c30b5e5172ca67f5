# A stranger's project, which takes Jink in one of three ways. tools/release-check builds it outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES C CXX)
enable_testing()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(JINK_URL)
  include(FetchContent)
  FetchContent_Declare(jink GIT_REPOSITORY ${JINK_URL} GIT_TAG ${JINK_COMMIT})
  FetchContent_MakeAvailable(jink)
elseif(JINK_FOLDER)
  add_subdirectory(${JINK_FOLDER} jink)
else()
  set(JINK_COMPONENTS "cook;tbb" CACHE STRING "")
  find_package(jink 0.1 REQUIRED ${JINK_COMPONENTS})
endif()

# A C program on the static runtime, with an embedded model.
add_subdirectory(examples/minimal)
add_test(NAME minimal COMMAND minimal)

# A C++ program that cooks for itself, and compares with what the build cooked.
if(TARGET jink::cook)
  add_executable(editor editor.cpp)
  target_link_libraries(editor PRIVATE jink::cook)
  jink_cook(editor MODEL "external data/policy.onnx" OUTPUT assets/policy.jink)
  add_test(NAME editor COMMAND editor "${PROJECT_SOURCE_DIR}/external data/policy.onnx" assets/policy.jink)
endif()

if(TARGET jink::cook_shared)
  add_executable(editor_shared editor.cpp)
  target_link_libraries(editor_shared PRIVATE jink::cook_shared)
  jink_cook(editor_shared MODEL "external data/policy.onnx" OUTPUT assets/shared.jink EMBED bytes)
  add_test(NAME editor_shared COMMAND editor_shared "${PROJECT_SOURCE_DIR}/external data/policy.onnx" assets/shared.jink)
endif()

if(TARGET jink::shared)
  add_executable(minimal_shared examples/minimal/main.c)
  target_link_libraries(minimal_shared PRIVATE jink::shared)
  jink_cook(minimal_shared MODEL examples/shoal/policy.onnx EMBED policy)
  add_test(NAME minimal_shared COMMAND minimal_shared)
endif()

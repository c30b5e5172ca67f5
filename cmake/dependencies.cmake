# The libraries that jink::cook and the programs use. Each is headers, or a few sources that compile for any target.
#
# They normally come from the system or from vcpkg. With JINK_DEPENDENCIES, they come from that folder and are compiled
# in, which is how tools/package builds for other systems. It holds include/, and the sources in fmt/ and zlib/.
set(JINK_DEPENDENCIES "" CACHE PATH "A folder with the sources of the cook's dependencies, to compile them in")

if(JINK_DEPENDENCIES)
  set(zlib ${JINK_DEPENDENCIES}/zlib)
  set(sources adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
  list(TRANSFORM sources PREPEND ${zlib}/)
  add_library(jink_zlib STATIC ${sources})
  target_include_directories(jink_zlib SYSTEM PUBLIC ${zlib})
  if(APPLE) # Otherwise zlib takes the system for the classic Mac OS, and defines this away.
    target_compile_definitions(jink_zlib PRIVATE fdopen=fdopen)
  endif()

  add_library(jink_minizip STATIC ${zlib}/contrib/minizip/ioapi.c ${zlib}/contrib/minizip/unzip.c
                                  ${zlib}/contrib/minizip/zip.c)
  target_include_directories(jink_minizip SYSTEM PUBLIC ${zlib}/contrib)
  target_compile_definitions(jink_minizip PRIVATE NOCRYPT USE_FILE32API)
  target_link_libraries(jink_minizip PUBLIC jink_zlib)

  add_library(jink_fmt STATIC ${JINK_DEPENDENCIES}/fmt/src/format.cc)
  target_include_directories(jink_fmt SYSTEM PUBLIC ${JINK_DEPENDENCIES}/fmt/include)
  target_compile_features(jink_fmt PRIVATE cxx_std_20)

  set_target_properties(jink_zlib jink_minizip jink_fmt PROPERTIES POSITION_INDEPENDENT_CODE ON
                        C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  target_compile_options(jink_zlib PUBLIC $<$<COMPILE_LANG_AND_ID:C,Clang,AppleClang>:-Wno-deprecated-non-prototype>)
  add_library(ZLIB::ZLIB ALIAS jink_zlib)
  add_library(fmt::fmt ALIAS jink_fmt)
  foreach(headers CLI11::CLI11 nlohmann_json::nlohmann_json)
    add_library(${headers} INTERFACE IMPORTED)
    target_include_directories(${headers} INTERFACE ${JINK_DEPENDENCIES}/include)
  endforeach()
  set(JINK_MINIZIP jink_minizip)
  set(JINK_MINIZIP_INCLUDE_DIR ${zlib}/contrib)
  list(PREPEND CMAKE_PREFIX_PATH ${JINK_DEPENDENCIES})
else()
  find_package(fmt REQUIRED)
  find_package(ZLIB REQUIRED)
  if(JINK_BUILD_TOOLS)
    find_package(CLI11 REQUIRED)
    find_package(nlohmann_json 3.9 REQUIRED)
    find_library(JINK_MINIZIP NAMES minizip minizips REQUIRED)
    find_path(JINK_MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
  endif()
endif()

find_path(JINK_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)
find_path(JINK_FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)
find_file(JINK_ONNX_PROTO NAMES onnx/onnx.proto onnx/onnx-ml.proto REQUIRED CMAKE_FIND_ROOT_PATH_BOTH
          DOC "ONNX's schema. Nothing else of ONNX is needed")

# jink_write_onnx_schema(<onnx.proto> <header>) turns each message of ONNX's schema into a class with an accessor for
# each field. loaders/onnx/message.hpp has their base class, and an example. Nested messages are moved to the top.
function(jink_write_onnx_schema proto header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${proto}")
  file(READ "${proto}" text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\\[[^]]*\\]" "" text "${text}") # Options, such as [packed = true].
  string(REGEX REPLACE "[ \t\r\n]+" " " text "${text}")
  string(REGEX MATCHALL "enum [A-Za-z]+" enums "${text}")
  string(REPLACE "{" "{;" statements "${text}")
  string(REPLACE "}" ";};" statements "${statements}")

  set(word "[A-Za-z_][A-Za-z0-9_]*")
  set(blocks "") # For each open brace, the message whose class its statements belong to.
  set(messages "")
  foreach(statement IN LISTS statements)
    string(STRIP "${statement}" statement)
    if(statement MATCHES "^message (${word})")
      set(message ${CMAKE_MATCH_1})
      list(APPEND messages ${message})
      list(APPEND blocks ${message})
    elseif(statement MATCHES "{$" AND blocks)
      list(APPEND blocks ${message})
    elseif(statement STREQUAL "}")
      list(POP_BACK blocks)
      if(blocks)
        list(GET blocks -1 message)
      endif()
    elseif(NOT blocks)
      continue()
    elseif(statement MATCHES "^(${word}) = ([0-9]+)$")
      string(APPEND body_${message} "  static constexpr std::int32_t ${CMAKE_MATCH_1} = ${CMAKE_MATCH_2};\n")
    elseif(statement MATCHES "^(optional |repeated )?(${word}) (${word}) = ([0-9]+)$")
      set(label "${CMAKE_MATCH_1}")
      set(type ${CMAKE_MATCH_2})
      set(name ${CMAKE_MATCH_3})
      set(number ${CMAKE_MATCH_4})
      if("enum ${type}" IN_LIST enums)
        set(type int32)
      endif()
      string(REGEX REPLACE "^(u?int[0-9]+)$" "std::\\1_t" type ${type})
      string(REGEX REPLACE "^(string|bytes)$" "std::string_view" type ${type})

      # As templates, the accessors can name a class that is defined further down.
      set(start "  template <class T = ${type}>")
      if(label STREQUAL "repeated ")
        string(APPEND body_${message} "${start} std::vector<T> ${name}() const { return list<T>(${number}); }\n")
      else()
        string(APPEND body_${message} "${start} T ${name}() const { return get<T>(${number}); }\n"
               "${start} bool has_${name}() const { return has<T>(${number}); }\n")
      endif()
    endif()
  endforeach()

  set(declarations "")
  set(classes "")
  foreach(message IN LISTS messages)
    string(APPEND declarations "struct ${message};\n")
    string(APPEND classes "\nstruct ${message} : Message {\n  using Message::Message;\n${body_${message}}};\n")
  endforeach()
  file(CONFIGURE OUTPUT "${header}" CONTENT [[
// Written by cmake/onnx_schema.cmake from onnx.proto.
#pragma once

#include "loaders/onnx/message.hpp"

namespace jink::onnx::proto {

@declarations@@classes@
}  // namespace jink::onnx::proto
]] @ONLY)
endfunction()

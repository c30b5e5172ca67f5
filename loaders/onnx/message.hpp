// A protobuf message, read in place with protozero. The build derives a class from it for each message in ONNX's own
// schema, in "loaders/onnx/schema.hpp". There, `repeated string input = 1` in NodeProto becomes
//
//     std::vector<std::string_view> input() const { return list<std::string_view>(1); }
//
// Nothing is parsed ahead: each call walks over the message's fields, and throws a graph::Error if they are damaged.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/cook/graph/error.hpp"

namespace jink::onnx::proto {

class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  // The field's last value, or zero or empty if it has none.
  template <class T>
  T get(std::uint32_t field) const {
    T last{};
    bool found = false;
    for_each<T>(field, [&](T value) {
      // Protobuf would merge the two, as when files are joined. No exporter writes that.
      if (found && std::is_base_of_v<Message, T>) fail_damaged();
      found = true;
      last = value;
    });
    return last;
  }

  template <class T>
  bool has(std::uint32_t field) const {
    bool found = false;
    for_each<T>(field, [&](T) { found = true; });
    return found;
  }

  template <class T>
  std::vector<T> list(std::uint32_t field) const {
    std::vector<T> values;
    for_each<T>(field, [&](T value) { values.push_back(value); });
    return values;
  }

 private:
  using Wire = protozero::pbf_wire_type;

  [[noreturn]] static void fail_damaged() {
    fail(graph::Fault::invalid_model, "this ONNX file is truncated or damaged");
  }

  // Numbers come one to a field, or many packed into one. As in protobuf, a field of another wire type is passed over.
  template <class T, class Visit>
  void for_each(std::uint32_t field, Visit visit) const try {
    const auto visit_all = [&](auto packed) {
      for (const auto value : packed) visit(static_cast<T>(value));
    };
    for (protozero::pbf_reader reader(bytes_.data(), bytes_.size()); reader.next(field);) {
      const Wire wire = reader.wire_type();
      const bool delimited = wire == Wire::length_delimited;
      if constexpr (std::is_same_v<T, float>) {
        wire == Wire::fixed32 ? visit(reader.get_float())
        : delimited           ? visit_all(reader.get_packed_float())
                              : reader.skip();
      } else if constexpr (std::is_same_v<T, double>) {
        wire == Wire::fixed64 ? visit(reader.get_double())
        : delimited           ? visit_all(reader.get_packed_double())
                              : reader.skip();
      } else if constexpr (std::is_integral_v<T>) {
        wire == Wire::varint ? visit(static_cast<T>(reader.get_uint64()))
        : delimited          ? visit_all(reader.get_packed_uint64())
                             : reader.skip();
      } else if (delimited) {
        const protozero::data_view view = reader.get_view();
        visit(T(std::string_view(view.data(), view.size())));
      } else {
        reader.skip();
      }
    }
  } catch (const protozero::exception&) {
    fail_damaged();
  }

  std::string_view bytes_;
};

}  // namespace jink::onnx::proto

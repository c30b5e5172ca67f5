// The operators that Jink knows and does not run, with the reason that users are given.
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

constexpr std::string_view maps = "an input cannot be a map; export the model with a tensor of features";
constexpr std::string_view strings = "strings are out of scope";
constexpr std::string_view packed = "packed storage is not implemented; use DequantizeLinear";

constexpr Operator refused_table[] = {
    {"DequantizePacked", 29, nullptr, packed},
    {"ImageDecoder", 20, nullptr, "decoding images is out of scope"},
    {"MaxRoiPool", 1, nullptr, "the size of its windows depends on the data; use RoiAlign"},
    {"Pack", 29, nullptr, packed},
    {"RegexFullMatch", 20, nullptr, strings},
    {"StringConcat", 20, nullptr, strings},
    {"StringNormalizer", 10, nullptr, strings},
    {"StringSplit", 20, nullptr, strings},
    {"TfIdfVectorizer", 9, nullptr, "text processing is out of scope"},
    {"Unpack", 29, nullptr, packed},
    {"CastMap", 1, nullptr, maps, ml},
    {"DictVectorizer", 1, nullptr, maps, ml},
};

}  // namespace

Family refused_operators() { return refused_table; }

}  // namespace jink::onnx

#include "loaders/nnef/files/path.hpp"

#include "engine/cook/files/paths.hpp"
#include "engine/cook/graph/error.hpp"

namespace jink::nnef {

std::string path_of_label(std::string_view label) try {
  return cook::confined_path(cook::normal_path(fmt::format("{}.dat", label)));
} catch (const graph::Error& error) {
  throw error.within(fmt::format("the label '{}'", label));
}

}  // namespace jink::nnef

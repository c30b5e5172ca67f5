// Makes a NarrowTiles from a loop and the shapes to compile it for.
#pragma once

#include "linalg/narrow_tiles.hpp"

namespace jink::linalg {

// The tiles of `Rows` rows, from one panel up to `Panels`.
template <int Rows, int Panels>
struct UpTo {
  static constexpr int count = Panels;

  template <template <class, int, int> class Loop, class Arch>
  static constexpr NarrowTile* list(NarrowTile* next) {
    if constexpr (Panels > 1) next = UpTo<Rows, Panels - 1>::template list<Loop, Arch>(next);
    *next = {.rows = Rows, .panels = Panels, .run = Loop<Arch, Rows, Panels>::run};
    return next + 1;
  }
};

template <template <class, int, int> class Loop, class Arch, class... Families>
struct NarrowList {
  NarrowTile tiles[(Families::count + ...)] = {};

  constexpr NarrowList() {
    NarrowTile* next = tiles;
    ((next = Families::template list<Loop, Arch>(next)), ...);
  }
};

template <template <class, int, int> class Loop, class Arch, class... Families>
constexpr NarrowList<Loop, Arch, Families...> narrow_list;

// The families are in ascending order of rows, and the first has the most panels.
template <template <class, int, int> class Loop, class Arch, class... Families>
constexpr NarrowTiles make_narrow_tiles(float cycles_per_line, void (*sliding)(const SumJob&) = nullptr) {
  NarrowTiles set = {
      .tiles = narrow_list<Loop, Arch, Families...>.tiles, .cycles_per_line = cycles_per_line, .sliding = sliding};
  for (int index = (Families::count + ...) - 1; index >= 0; --index) {
    const NarrowTile& tile = set.tiles[index];
    if (tile.panels > set.most_panels) set.most_panels = static_cast<std::uint8_t>(tile.panels);
    if (set.most_rows[tile.panels - 1] == 0) set.most_rows[tile.panels - 1] = static_cast<std::uint8_t>(tile.rows);
    for (int row = 0; row < tile.rows; ++row) set.fitting[row][tile.panels - 1] = static_cast<std::uint8_t>(index);
  }
  return set;
}

}  // namespace jink::linalg

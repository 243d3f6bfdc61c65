// Work on every pair i < j of some items, a square tile of pairs at a time.
#pragma once

#include "algorithms/parallel.hpp"

namespace pydiar {

inline Index pairs_among(Index count) { return count * (count - 1) / 2; }

struct PairTile {
  Index items;  // in all
  Index first_i, end_i, first_j, end_j;

  // Calls body(i, j, the pair's position in SciPy's condensed order).
  template <class Body>
  void for_each(const Body& body) const {
    for (Index i = first_i; i < end_i; ++i)
      for (Index j = std::max(first_j, i + 1); j < end_j; ++j)
        body(i, j, pairs_among(items) - pairs_among(items - i) + j - i - 1);
  }
};

template <class Body>
void for_pair_tiles(Index items, Index side, Workers& workers, const Body& body) {
  const Index tiles = (items + side - 1) / side;
  workers.for_each(tiles * tiles, [&](Index task) {
    const Index i = task / tiles * side, j = task % tiles * side;
    if (i <= j) body(PairTile{items, i, std::min(i + side, items), j, std::min(j + side, items)});
  });
}

}  // namespace pydiar

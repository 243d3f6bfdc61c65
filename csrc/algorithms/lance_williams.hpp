// Linkage on any distances, by the Lance-Williams update along a nearest-neighbour chain.
#pragma once

#include <functional>

#include "algorithms/dendrogram.hpp"
#include "algorithms/parallel.hpp"

namespace pydiar::linkage {

enum class Update {
  average,
  ward,          // on the distances as they are (Ferràs and Bourlard, Eq. 7)
  ward_squared,  // SciPy's convention: on their squares, and the heights are rooted
};

// Writes the distance from `leaf` to each of `others`, which ascend and do not include it.
using Distances = std::function<void(Id leaf, Ids others, double* out)>;

// Down a column every value is a cache miss, so it is asked for this many rows ahead.
constexpr Index kAhead = 48;

// Reads SciPy's condensed matrix in place.
template <class T>
Distances condensed_distances(const T* matrix, Index count) {
  return [=](Id leaf, Ids others, double* out) {
    const auto at = [=](Index i, Index j) { return matrix + i * (2 * count - i - 3) / 2 + j - 1; };
    const Index above = std::lower_bound(others.begin(), others.end(), leaf) - others.begin();
    for (Index i = 0; i < above; ++i) {
      if (i + kAhead < above) __builtin_prefetch(at(others[i + kAhead], leaf), 0, 2);
      *out++ = *at(others[i], leaf);
    }
    for (const Id other : others.subspan(above)) *out++ = *at(leaf, other);
  };
}

Distances euclidean_distances(std::vector<double> vectors, Index dimensions);

Dendrogram lance_williams(const Distances& distances, std::span<const double> weights,
                          Update update, Workers& workers);

}  // namespace pydiar::linkage

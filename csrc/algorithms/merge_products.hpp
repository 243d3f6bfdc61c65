#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "simd/dispatch.hpp"

namespace pydiar::linkage {

// For each merge of a tree, with a and b the sums of the vectors on its two sides: a.b, a.a and
// b.b. Merge i makes node leaves + i, from two earlier nodes.
inline void merge_products(const float* vectors, Index leaves, Index width,
                           const std::int64_t* children, Index merges, double* out) {
  std::vector<float> sums(vectors, vectors + leaves * width);
  std::vector<Index> slots(leaves + merges);
  std::iota(slots.begin(), slots.begin() + leaves, 0);
  for (Index i = 0; i < merges; ++i, out += 3) {
    slots[leaves + i] = slots[children[2 * i]];
    float* a = sums.data() + slots[leaves + i] * width;
    const float* b = sums.data() + slots[children[2 * i + 1]] * width;
    double ab = 0, aa = 0, bb = 0;
    for (Index k = 0; k < width; ++k) {
      const double x = a[k], y = b[k];
      ab += x * y, aa += x * x, bb += y * y;
      a[k] += b[k];
    }
    out[0] = ab, out[1] = aa, out[2] = bb;
  }
}

}  // namespace pydiar::linkage

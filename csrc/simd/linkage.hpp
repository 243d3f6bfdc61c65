// The double-precision kernels of linkage.
#pragma once

#include "simd/dispatch.hpp"

namespace pydiar::simd {

// Both are symmetric to the last bit.
PYDIAR_KERNEL(double, inner_product, const double* a, const double* b, Index size)
PYDIAR_KERNEL(double, squared_distance, const double* a, const double* b, Index size)

// A row of a distance matrix has a multiple of this length. The distance to a cluster that is
// gone, and to the row's own, is infinite.
constexpr Index kRowUnit = 64;

struct Join {
  std::int32_t kept, absorbed;
  double kept_weight, absorbed_weight, distance;
};

// The first position of the least value.
PYDIAR_KERNEL(Index, place_of_least, const double* row, Index length)

// The Lance-Williams update, which turns the row of `join.kept` into that of the union. It is
// Ward's, or average linkage if the third clusters' `weights` are zero.
PYDIAR_KERNEL(void, join_rows, const Join& join, double* kept, const double* absorbed,
              const double* weights, Index length)

// Brings the row of a third cluster up to date with joins that it took no part in.
PYDIAR_KERNEL(void, replay_joins, const Join* joins, Index count, double* row, double weight)

}  // namespace pydiar::simd

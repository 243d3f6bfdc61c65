#include "simd/relevance.hpp"

#include "simd/vec.hpp"

namespace pydiar::simd::PYDIAR_ISA {

float sum_m_log_m(const float* a, const float* b, Index width) {
  Floats total{};
#pragma GCC unroll 2
  for (Index i = 0; i < width; i += kLanes) {
    const Floats m = load(a + i) + load(b + i);
    total += m * log(m);
  }
  return sum_lanes(total);
}

void largest_columns(const float* values, Index rows, Index width, std::int32_t* out) {
  Ints lanes;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lane;
  for (Index row = 0; row < rows; ++row, values += width) {
    Floats best = load(values);
    Ints where = lanes, columns = lanes;
    for (Index i = kLanes; i < width; i += kLanes) {
      const Floats next = load(values + i);
      columns += kLanes;
      // Clang gives a comparison lanes of `long` where that has 32 bits, as on Windows.
      where = max(where, (Ints)(next > best) & columns);
      best = max(next, best);
    }
    const float largest = max_lane(best);
    where = best < largest ? columns + kLanes : where;
    std::int32_t first = where[0];
    for (int lane = 1; lane < kLanes; ++lane) first = min<std::int32_t>(first, where[lane]);
    out[row] = first;
  }
}

}  // namespace pydiar::simd::PYDIAR_ISA

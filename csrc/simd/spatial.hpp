// Correlations: between microphones, and within a band for linear prediction.
#pragma once

#include "simd/fft_tables.hpp"

namespace pydiar::simd {

// Room for one complex value in each lane of the widest register, in floats.
constexpr Index kFloatsPerPoint = 32;

// A transform's points are kept in rows, with a gap that spreads a column over the cache's sets.
constexpr Index kRowPoints = 256, kRowStride = kRowPoints + 1;
static constexpr Index stored_at(std::size_t point) { return point + point / kRowPoints; }

struct Correlation {
  FftTables fft, columns, rows;  // fft has 8 or 16 rows, and positions that allow for the gaps
  const float* window;
  Index window_length;  // a multiple of 16
  Index hop, most_lag;
  const float* signals;
  Index channels, samples, reference, windows;
  float* scratch;  // 3 * stored_at(points) * kFloatsPerPoint, aligned
  float* out;      // channels x windows x (2 * most_lag + 1); the reference's part is left alone
};

// GCC-PHAT of every channel with the reference. A sound that reaches a channel later peaks later.
PYDIAR_KERNEL(void, gcc_phat, const Correlation& correlation)

// out += weight * in
PYDIAR_KERNEL(void, add_scaled, const float* in, float weight, Index count, float* out)

// Lags 0 to `lags` - 1 of x, which is followed by at least `lags` + 32 zeros.
PYDIAR_KERNEL(void, autocorrelate, const float* x, Index count, Index lags, double* out)

// The largest and the smallest of 16 or more values.
PYDIAR_KERNEL(void, extremes, const float* values, Index count, float* largest, float* smallest)

}  // namespace pydiar::simd

// NumPy has no triangular solver, and SciPy takes longer to load than a clip does to diarize.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "algorithms/affine.hpp"
#include "simd/spatial.hpp"

namespace pydiar {

// Replaces the symmetric matrix L L' by the inverse of its lower triangle L. Throws
// std::domain_error unless the matrix is positive definite.
inline void invert_cholesky(float* matrix, Index size) {
  constexpr Index kBlock = 16;  // rows that are taken from all later ones in one product
  const auto row = [&](Index i) { return matrix + i * size; };
  std::vector<float> factors(size * kBlock);
  for (Index first = 0; first < size; first += kBlock) {
    const Index end = std::min(first + kBlock, size), count = end - first;
    for (Index k = first; k < end; ++k) {
      // Left of the diagonal, a row already holds the inverse. The rest is still to be eliminated.
      if (!(row(k)[k] > 0)) throw std::domain_error("a matrix is not positive definite");
      const float scale = 1 / std::sqrt(row(k)[k]);
      row(k)[k] = 1;
      for (Index j = 0; j < size; ++j) row(k)[j] *= scale;
      for (Index i = k + 1; i < size; ++i) row(i)[k] = 0;
      for (Index i = k + 1; i < end; ++i) simd::add_scaled(row(k), -row(k)[i], size, row(i));
      for (Index i = end; i < size; ++i) factors[(i - end) * count + k - first] = -row(k)[i];
      std::fill(row(k) + k + 1, row(k) + end, 0.f);
    }
    const Affine block(nullptr, size, count, [&](Index j, Index k) { return row(first + k)[j]; });
    simd::Product update = block.product(factors.data(), size - end, row(end));
    update.residual = update.out;
    update.residual_stride = size;
    simd::multiply(update);
    for (Index k = first; k < end; ++k) std::fill(row(k) + end, row(k) + size, 0.f);
  }
}

}  // namespace pydiar

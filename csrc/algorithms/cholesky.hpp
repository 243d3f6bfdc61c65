// NumPy has no triangular solver, and SciPy takes longer to load than a clip does to diarize.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "simd/spatial.hpp"

namespace pydiar {

// Replaces the symmetric matrix L L' by the inverse of its lower triangle L. Rows are `stride`
// apart. Throws std::domain_error unless the matrix is positive definite.
inline void invert_cholesky(float* matrix, Index size, Index stride) {
  for (Index k = 0; k < size; ++k) {
    // Left of the diagonal, a row already holds the inverse. The rest is still to be eliminated.
    float* row = matrix + k * stride;
    if (!(row[k] > 0)) throw std::domain_error("a matrix is not positive definite");
    const float scale = 1 / std::sqrt(row[k]);
    row[k] = 1;
    for (Index j = 0; j < size; ++j) row[j] *= scale;
    for (Index i = k + 1; i < size; ++i) matrix[i * stride + k] = 0;
    for (Index i = k + 1; i < size; ++i)
      simd::add_scaled(row, -row[i], stride, matrix + i * stride);
    std::fill(row + k + 1, row + size, 0.f);
  }
}

}  // namespace pydiar

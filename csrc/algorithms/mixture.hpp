// Likelihoods and sufficient statistics of frames under a mixture of diagonal Gaussians.
#pragma once

#include "algorithms/affine.hpp"
#include "algorithms/parallel.hpp"

namespace pydiar {

// With x a frame less `origin`, `scorer` maps (x, x^2) to each component's log(weight x density).
// Adds each component's sums of the first `width` values of (1, x, x^2) to `moments` (components x
// width), and writes each frame's log-likelihood.
void mixture_moments(const Affine& scorer, const float* origin, const float* frames, Index count,
                     Index width, double* moments, float* log_likelihoods, Workers& workers);

}  // namespace pydiar

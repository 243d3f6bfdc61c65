// From a frame's scores under each Gaussian of a mixture to its share of their statistics.
#pragma once

#include "simd/dispatch.hpp"

namespace pydiar::simd {

constexpr Index kMostComponents = 32768;  // they are listed as 16-bit numbers
constexpr Index kScoreGroup = 64;         // a row of scores is padded to whole groups with -inf
constexpr Index kTermGroup = 8;           // and a row of terms to whole groups of these

struct Responsibilities {
  const float* scores;  // frames x components: log(weight x density)
  Index frames, components, score_stride;
  float beam;          // a component whose score is further below the best gets none of the frame
  const float* terms;  // a row per frame, of which the first `width` values are summed
  Index width, term_stride;
  float* sums;  // components x width, added to
  float* log_likelihoods;
  std::uint16_t* chosen;  // scratch, of score_stride
  float* shares;          // scratch, of score_stride
};

// sums[c] += p(c | frame) terms[frame], for each frame.
PYDIAR_KERNEL(void, share_frames, const Responsibilities& job)

}  // namespace pydiar::simd

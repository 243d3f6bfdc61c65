#include "algorithms/mixture.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "algorithms/round_up.hpp"
#include "simd/mixture.hpp"

namespace pydiar {

void mixture_moments(const Affine& scorer, const float* origin, const float* frames, Index count,
                     Index width, double* moments, float* log_likelihoods, Workers& workers) {
  constexpr float kBeam = 7;
  constexpr Index kBlock = 48;                   // frames whose scores stay in cache
  constexpr Index kFramesPerSum = 256 * kBlock;  // few enough to add up in single precision
  const Index components = scorer.outputs(), dimensions = scorer.inputs() / 2;
  const Index sum_stride = round_up(width, simd::kTermGroup);
  const Index term_stride = round_up(1 + scorer.inputs(), simd::kTermGroup);
  // One more cache line, or rows a power of two apart would evict each other.
  const Index score_stride = round_up(components, simd::kScoreGroup) + 16;
  Aligned<float> terms(kBlock * term_stride, 1.f), sums(components * sum_stride);
  Aligned<float> scores(kBlock * score_stride, -std::numeric_limits<float>::infinity());
  Aligned<float> shares(score_stride);
  Aligned<std::uint16_t> chosen(score_stride);

  for (Index begin = 0; begin < count; begin += kFramesPerSum, workers.poll()) {
    const Index end = std::min(begin + kFramesPerSum, count);
    for (Index first = begin; first < end; first += kBlock) {
      const Index rows = std::min(kBlock, end - first);
      for (Index row = 0; row < rows; ++row) {
        const float* __restrict frame = frames + (first + row) * dimensions;
        float* __restrict linear = terms.data() + row * term_stride + 1;
        for (Index d = 0; d < dimensions; ++d) {
          const float value = frame[d] - origin[d];
          linear[d] = value;
          linear[dimensions + d] = value * value;
        }
      }
      simd::Product product = scorer.product(terms.data() + 1, rows, scores.data());
      product.row_stride = term_stride;
      product.out_stride = score_stride;
      simd::multiply(product);
      simd::share_frames(simd::Responsibilities{
          scores.data(), rows, components, score_stride, kBeam, terms.data(), sum_stride,
          term_stride, sums.data(), log_likelihoods + first, chosen.data(), shares.data()});
    }
    for (Index c = 0; c < components; ++c)
      for (Index i = 0; i < width; ++i)
        moments[c * width + i] += std::exchange(sums[c * sum_stride + i], 0.f);
  }
}

}  // namespace pydiar

#include "algorithms/convolution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

namespace pydiar {
namespace {

#if defined(__x86_64__)
constexpr bool kWordsAreFaster = true;
#else
constexpr bool kWordsAreFaster = false;
#endif

// For each output, as fine as 16 bits allow, and as no input can overflow the sum.
std::vector<float> scales_of(const float* weights, Index outputs, Index length) {
  std::vector<float> largest(outputs, 1e-20f), total(outputs, 1e-20f);
  for (Index i = 0; i < length; ++i, weights += outputs)
    for (Index o = 0; o < outputs; ++o) {
      const float size = std::abs(weights[o]);
      largest[o] = size > largest[o] ? size : largest[o];
      total[o] += size;
    }
  const float room = INT32_MAX / simd::kLargestRounded - length;
  for (Index o = 0; o < outputs; ++o) total[o] = std::min(INT16_MAX / largest[o], room / total[o]);
  return total;
}

// The sum leaves the nearest integer in the low bits.
std::uint32_t half_word(float value) {
  return std::bit_cast<std::uint32_t>(value + 12582912.f) & 0xffff;
}

}  // namespace

Convolution::Convolution(const float* weights, const float* bias, Shape shape, bool rough)
    : shape_(shape) {
  const Index length = shape.taps * shape.inputs;
  std::vector<const float*> rows(length);
  for (Index i = 0; i < length; ++i)
    rows[i] = weights + (i % shape.inputs * shape.taps + i / shape.inputs) * shape.outputs;
  if (!rough || !kWordsAreFaster || shape.inputs % 2 || length > simd::kLargestRounded) {
    exact_.emplace(bias, shape.outputs, length, [&](Index o, Index i) { return rows[i][o]; });
    return;
  }
  const std::vector<float> scales = scales_of(weights, shape.outputs, length);
  rounded_.emplace(bias, shape.outputs, length / 2, [&](Index o, Index i) {
    return half_word(rows[2 * i][o] * scales[o]) | half_word(rows[2 * i + 1][o] * scales[o]) << 16;
  });
  units_.resize(round_up(shape.outputs, simd::panel_width()));
  for (Index o = 0; o < shape.outputs; ++o) units_[o] = 1 / scales[o];
}

Index Convolution::rows(Index frames) const {
  const Index spare = frames - (shape_.taps - 1) * shape_.dilation - 1;
  return spare < 0 ? 0 : spare / shape_.stride + 1;
}

template <class Value>
simd::ProductOf<Value> Convolution::product(const AffineOf<Value>& affine, const Value* input,
                                            const float* frames, Index count, float* out) const {
  const Index width = affine.inputs() / shape_.taps;
  simd::ProductOf<Value> product = affine.product(input, rows(count), out);
  product.row_stride = shape_.stride * width;
  if (shape_.dilation > 1) {
    product.taps = shape_.taps;
    product.tap_length = width;
    product.tap_stride = shape_.dilation * width;
  }
  product.rectify = shape_.rectify;
  if (shape_.residual) {
    product.residual = frames + shape_.taps / 2 * shape_.dilation * shape_.inputs;
    product.residual_stride = shape_.stride * shape_.inputs;
  }
  return product;
}

void Convolution::apply(const float* frames, Index count, float* out) const {
  if (rows(count) == 0) return;
  if (exact_) return simd::multiply(product(*exact_, frames, frames, count, out));

  const std::unique_ptr<std::int32_t[]> words(new std::int32_t[count * shape_.inputs / 2]);
  const float unit = simd::round_to_words(frames, count * shape_.inputs, words.get());
  std::vector<float> scales = units_;
  for (float& scale : scales) scale *= unit;
  simd::WordProduct job = product<std::int32_t>(*rounded_, words.get(), frames, count, out);
  job.scales = scales.data();
  simd::multiply_words(job);
}

}  // namespace pydiar

#include "algorithms/convolution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <type_traits>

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
  const bool in_pairs = shape.inputs % 2 == 0 && shape.band_stride * shape.channels % 2 == 0;
  if (!rough || !kWordsAreFaster || !in_pairs || length > simd::kLargestRounded) {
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

Index Convolution::positions(Index width) const {
  return shape_.channels ? width / shape_.channels / shape_.band_stride : 1;
}

// One product for each position in frequency. `input` is the frames, padded and perhaps rounded.
template <class Value>
void Convolution::multiply(const AffineOf<Value>& affine, const Value* input, Index padded_width,
                           const float* scales, const float* frames, Index count, Index width,
                           float* out) const {
  constexpr Index kPerValue = std::is_same_v<Value, float> ? 1 : 2;
  simd::ProductOf<Value> product = affine.product(input, rows(count), out);
  product.row_stride = shape_.stride * padded_width / kPerValue;
  product.out_stride = output_width(width);
  if (shape_.dilation > 1 || padded_width > shape_.inputs) {
    product.taps = shape_.taps;
    product.tap_length = shape_.inputs / kPerValue;
    product.tap_stride = shape_.dilation * padded_width / kPerValue;
  }
  product.rectify = shape_.rectify;
  product.scales = scales;
  product.residual_stride = shape_.stride * width;
  for (Index position = 0; position < positions(width); ++position) {
    product.input = input + position * shape_.band_stride * shape_.channels / kPerValue;
    product.out = out + position * shape_.outputs;
    if (shape_.residual)
      product.residual =
          frames + shape_.taps / 2 * shape_.dilation * width + position * shape_.outputs;
    if constexpr (kPerValue == 1)
      simd::multiply(product);
    else
      simd::multiply_words(product);
  }
}

void Convolution::apply(const float* frames, Index count, Index width, float* out) const {
  if (rows(count) == 0) return;
  const Index before = shape_.channels ? (shape_.inputs / shape_.channels - 1) / 2 : 0;
  const Index offset = before * shape_.channels;
  const Index padded_width =
      shape_.channels ? round_up(width + shape_.inputs - shape_.channels, 2) : width;
  if (exact_ && !shape_.channels)
    return multiply(*exact_, frames, width, nullptr, frames, count, width, out);
  if (exact_) {
    std::vector<float> padded(count * padded_width);
    for (Index t = 0; t < count; ++t)
      std::copy_n(frames + t * width, width, &padded[t * padded_width + offset]);
    return multiply(*exact_, padded.data(), padded_width, nullptr, frames, count, width, out);
  }
  const std::unique_ptr<std::int32_t[]> words(new std::int32_t[count * padded_width / 2]);
  const float unit = simd::round_to_words(frames, count, width, offset, padded_width, words.get());
  std::vector<float> scales = units_;
  for (float& scale : scales) scale *= unit;
  multiply(*rounded_, words.get(), padded_width, scales.data(), frames, count, width, out);
}

}  // namespace pydiar

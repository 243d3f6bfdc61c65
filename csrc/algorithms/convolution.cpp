#include "algorithms/convolution.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

namespace pydiar {
namespace {

#if defined(__x86_64__)
constexpr bool kWordsAreFaster = true;
#else
constexpr bool kWordsAreFaster = false;
#endif

// As finely as 16 bits allow, and as no input can overflow the sum. Returns what a unit is worth.
float round_weights(const float* weights, Index count, std::int32_t* words) {
  double largest = 1e-20, total = 1e-20;
  for (Index i = 0; i < count; ++i) {
    largest = std::max<double>(largest, std::abs(weights[i]));
    total += std::abs(weights[i]);
  }
  const double room = double(INT32_MAX) / simd::kLargestRounded - count;
  const double scale = std::min(INT16_MAX / largest, room / total);
  for (Index i = 0; i < count; ++i)
    words[i / 2] |= std::uint32_t(std::uint16_t(std::lrint(weights[i] * scale))) << i % 2 * 16;
  return float(1 / scale);
}

}  // namespace

Convolution::Convolution(const float* weights, const float* bias, Shape shape, bool rough)
    : shape_(shape) {
  const Index length = shape.taps * shape.inputs;
  if (!rough || !kWordsAreFaster || shape.inputs % 2 || length > simd::kLargestRounded) {
    exact_.emplace(weights, bias, shape.outputs, length);
    return;
  }
  std::vector<std::int32_t> words(shape.outputs * length / 2);
  units_.resize(round_up(shape.outputs, simd::panel_width()));
  for (Index o = 0; o < shape.outputs; ++o)
    units_[o] = round_weights(weights + o * length, length, words.data() + o * length / 2);
  rounded_.emplace(words.data(), bias, shape.outputs, length / 2);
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

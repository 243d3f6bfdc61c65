// Matrix products against a matrix that is packed once and used many times.
#pragma once

#include "simd/dispatch.hpp"

namespace pydiar::simd {

// out[r] = finish(bias + row r of the input times the packed matrix). A row is `taps` runs of
// `tap_length` values, `tap_stride` apart, which makes a dilated convolution one product.
template <class Value>
struct ProductOf {
  const Value* input;
  Index rows, row_stride;
  Index taps, tap_length, tap_stride;
  const Value* packed;  // panel after panel, each (taps * tap_length) x panel_width()
  const float* bias;    // padded to whole panels
  Index columns;
  float* out;
  Index out_stride;
  bool rectify = false;
  const float* residual = nullptr;  // added after rectifying
  Index residual_stride = 0;
  const float* scales = nullptr;  // for words: what each column's sum is worth, padded too
};

using Product = ProductOf<float>;
// A word holds two 16-bit integers, which x86 multiplies up to twice as fast as floats.
using WordProduct = ProductOf<std::int32_t>;

constexpr int kLargestRounded = 4095;

PYDIAR_KERNEL(Index, panel_width, void)
PYDIAR_KERNEL(void, multiply, const Product& product)
PYDIAR_KERNEL(void, multiply_words, const WordProduct& product)
// Scales rows of values up to kLargestRounded and rounds them, each to `offset` within a row of
// `padded_width` halves that is otherwise zero. Returns what a unit is worth.
PYDIAR_KERNEL(float, round_to_words, const float* values, Index rows, Index width, Index offset,
              Index padded_width, std::int32_t* words)

}  // namespace pydiar::simd

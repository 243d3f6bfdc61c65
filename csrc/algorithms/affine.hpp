#pragma once

#include <algorithm>

#include "algorithms/aligned.hpp"
#include "algorithms/round_up.hpp"
#include "simd/product.hpp"

namespace pydiar {

// x -> weights x + bias, with the weights packed for simd::multiply or simd::multiply_words.
template <class Value>
class AffineOf {
 public:
  // `weights` is outputs x inputs, row-major. A null `bias` is zero.
  AffineOf(const Value* weights, const float* bias, Index outputs, Index inputs)
      : AffineOf(bias, outputs, inputs, [=](Index o, Index i) { return weights[o * inputs + i]; }) {
  }

  template <class Weight>
  AffineOf(const float* bias, Index outputs, Index inputs, Weight weight)
      : outputs_(outputs), inputs_(inputs) {
    const Index panel = simd::panel_width(), padded = round_up(outputs, panel);
    packed_.resize(padded * inputs);
    bias_.resize(padded);
    if (bias) std::copy_n(bias, outputs, bias_.begin());
    for (Index first = 0; first < outputs; first += panel)
      for (Index i = 0; i < inputs; ++i) {
        Value* __restrict row = packed_.data() + first * inputs + i * panel;
        for (Index o = 0; o < std::min(panel, outputs - first); ++o) row[o] = weight(first + o, i);
      }
  }

  Index outputs() const { return outputs_; }
  Index inputs() const { return inputs_; }

  // The product for contiguous rows; callers may adjust it before they run it.
  simd::ProductOf<Value> product(const Value* input, Index rows, float* out) const {
    return {input,          rows,         inputs_,  1,   inputs_, 0,
            packed_.data(), bias_.data(), outputs_, out, outputs_};
  }

 private:
  Index outputs_, inputs_;
  Aligned<Value> packed_;
  Aligned<float> bias_;
};

using Affine = AffineOf<float>;

}  // namespace pydiar

#pragma once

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
      : outputs_(outputs), inputs_(inputs) {
    const Index panel = simd::panel_width(), padded = round_up(outputs, panel);
    packed_.resize(padded * inputs);
    bias_.resize(padded);
    for (Index o = 0; o < outputs; ++o) {
      if (bias) bias_[o] = bias[o];
      Value* column = packed_.data() + o / panel * panel * inputs + o % panel;
      for (Index i = 0; i < inputs; ++i) column[i * panel] = weights[o * inputs + i];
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

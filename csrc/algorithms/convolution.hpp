#pragma once

#include <optional>

#include "algorithms/affine.hpp"

namespace pydiar {

// A convolution over time, of frames that are rows.
class Convolution {
 public:
  struct Shape {
    Index outputs, taps, inputs, stride, dilation;
    bool rectify, residual;
  };

  // `weights` is outputs x taps x inputs, column-major. With `rough`, speed is worth an error of
  // about a thousandth of the largest output.
  Convolution(const float* weights, const float* bias, Shape shape, bool rough);

  const Shape& shape() const { return shape_; }
  Index rows(Index frames) const;
  void apply(const float* frames, Index count, float* out) const;

 private:
  template <class Value>
  simd::ProductOf<Value> product(const AffineOf<Value>& affine, const Value* input,
                                 const float* frames, Index count, float* out) const;

  Shape shape_;
  std::optional<Affine> exact_;
  std::optional<AffineOf<std::int32_t>> rounded_;
  std::vector<float> units_;  // of each output's rounded weights
};

}  // namespace pydiar

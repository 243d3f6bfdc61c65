#pragma once

#include <optional>

#include "algorithms/affine.hpp"

namespace pydiar {

// A convolution over time, of frames that are rows. It may also slide over frequency: a frame is
// then bands x channels, and the `inputs` of each tap are a few neighbouring bands, with zeros
// beyond the edges.
class Convolution {
 public:
  struct Shape {
    Index outputs, taps, inputs, stride, dilation;
    bool rectify, residual;
    Index channels, band_stride;  // no channels: each tap takes the whole frame
  };

  // `weights` is outputs x taps x inputs, column-major. With `rough`, speed is worth an error of
  // about a thousandth of the largest output.
  Convolution(const float* weights, const float* bias, Shape shape, bool rough);

  const Shape& shape() const { return shape_; }
  Index rows(Index frames) const;
  Index output_width(Index width) const { return positions(width) * shape_.outputs; }
  void apply(const float* frames, Index count, Index width, float* out) const;

 private:
  Index positions(Index width) const;
  template <class Value>
  void multiply(const AffineOf<Value>& affine, const Value* input, Index padded_width,
                const float* scales, const float* frames, Index count, Index width,
                float* out) const;

  Shape shape_;
  std::optional<Affine> exact_;
  std::optional<AffineOf<std::int32_t>> rounded_;
  std::vector<float> units_;  // of each output's rounded weights
};

}  // namespace pydiar

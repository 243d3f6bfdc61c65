#include "algorithms/convolution.hpp"
#include "algorithms/forward_backward.hpp"
#include "bindings/common.hpp"

namespace pydiar::bindings {
namespace {

constexpr Index kLargestStep = 1 << 16;

Convolution make_convolution(const Array<float, py::array::f_style>& weights,
                             const Array<float>& bias, Index stride, Index dilation, bool rectify,
                             bool residual, bool rough, Index channels, Index band_stride) {
  require(weights.ndim() == 3 && weights.size() > 0, "weights must be outputs x taps x inputs");
  const Index outputs = weights.shape(0), taps = weights.shape(1), inputs = weights.shape(2);
  require(bias.ndim() == 1 && bias.size() == outputs, "there must be one bias per output");
  require(stride > 0 && stride <= kLargestStep && dilation > 0 && dilation <= kLargestStep,
          "stride and dilation must be from 1 to 65536");
  require(channels >= 0 && (!channels || inputs % channels == 0) && band_stride > 0 &&
              band_stride <= kLargestStep,
          "each tap must take whole bands, and the band stride must be from 1 to 65536");
  require(!residual || ((channels ? channels : inputs) == outputs && band_stride == 1),
          "a residual layer needs as many outputs as inputs");
  return {weights.data(),
          bias.data(),
          {outputs, taps, inputs, stride, dilation, rectify, residual, channels, band_stride},
          rough};
}

Array<float> convolve(const Convolution& layer, const Array<float>& frames) {
  const Convolution::Shape& shape = layer.shape();
  const Index width = frames.ndim() == 2 ? frames.shape(1) : 0;
  require(width && (shape.channels ? width % shape.channels == 0 : width == shape.inputs),
          "frames must be time x inputs");
  Array<float> out({layer.rows(frames.shape(0)), layer.output_width(width)});
  float* values = out.mutable_data();
  {
    py::gil_scoped_release release;
    layer.apply(frames.data(), frames.shape(0), width, values);
  }
  return out;
}

Array<float> state_posteriors(const Array<float>& scores, const Array<float>& redraw,
                              const Array<float>& prior) {
  require(scores.ndim() == 2 && scores.shape(1) > 0, "scores must be steps x states");
  const Index steps = scores.shape(0), states = scores.shape(1);
  require(redraw.size() == steps && prior.size() == states,
          "there must be one redraw per step and one prior per state");
  Array<float> out({steps, states});
  float* values = out.mutable_data();
  {
    py::gil_scoped_release release;
    forward_backward(scores.data(), redraw.data(), prior.data(), steps, states, values);
  }
  return out;
}

const Topic topic([](py::module_& module) {
  module.def("state_posteriors", &state_posteriors, "scores"_a, "redraw"_a, "prior"_a);
  py::class_<Convolution>(module, "Convolution")
      .def(py::init(&make_convolution), "weights"_a, "bias"_a, "stride"_a = 1, "dilation"_a = 1,
           "rectify"_a = false, "residual"_a = false, "rough"_a = false, "channels"_a = 0,
           "band_stride"_a = 1)
      .def("__call__", method(convolve), "frames"_a);
});

}  // namespace
}  // namespace pydiar::bindings

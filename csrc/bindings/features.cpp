#include <bit>

#include "algorithms/filterbank.hpp"
#include "bindings/common.hpp"

namespace pydiar::bindings {
namespace {

Filterbank make_filterbank(const Array<float>& window, Index hop, const Array<float>& filters,
                           float preemphasis, float floor) {
  require(window.ndim() == 1 && window.size() > 0 && window.size() % simd::kMostLanes == 0,
          "the window's length must be a multiple of 16");
  require(hop > 0, "the hop must be positive");
  require(filters.ndim() == 2 && filters.size() > 0, "filters must be bands x bins");
  const Index fft_size = 2 * (filters.shape(1) - 1);
  require(std::has_single_bit<std::size_t>(fft_size) && fft_size >= window.size() &&
              fft_size <= simd::kLargestFft,
          "the FFT size must be a power of two from the window's length to 1024");
  return {{window.data(), static_cast<std::size_t>(window.size())},
          hop,
          filters.data(),
          filters.shape(0),
          filters.shape(1),
          preemphasis,
          floor};
}

Array<float> log_energies(const Filterbank& filterbank, const Array<float>& samples) {
  require(samples.ndim() == 1, "samples must have one dimension");
  const Index frames = filterbank.frames_in(samples.size());
  Array<float> out({frames, filterbank.bands()});
  float* values = out.mutable_data();
  {
    py::gil_scoped_release release;
    filterbank.log_energies(samples.data(), frames, values);
  }
  return out;
}

const Topic topic([](py::module_& module) {
  py::class_<Filterbank>(module, "Filterbank")
      .def(py::init(&make_filterbank), "window"_a, "hop"_a, "filters"_a, "preemphasis"_a, "floor"_a)
      .def("log_energies", method(log_energies), "samples"_a);
});

}  // namespace
}  // namespace pydiar::bindings

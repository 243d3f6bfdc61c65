#include "algorithms/spatial.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/aligned.hpp"
#include "algorithms/fft_plan.hpp"
#include "bindings/common.hpp"
#include "bindings/range.hpp"
#include "simd/spatial.hpp"

namespace pydiar::bindings {
namespace {

Array<float> gcc_phat(const Array<float>& signals, Index reference, const Array<float>& window,
                      Index hop, Index most_lag) {
  require(signals.ndim() == 2 && window.ndim() == 1,
          "signals must be channels x samples, and the window a vector");
  const Index channels = signals.shape(0), samples = signals.shape(1), length = window.size();
  require(reference >= 0 && reference < channels, "the reference must be one of the channels");
  require(length % 16 == 0 && length > 2048 && length <= std::min<Index>(samples, 8192),
          "the window must be a multiple of 16 from 2064 to 8192 that fits the signals");
  require(hop > 0 && most_lag >= 8 && most_lag < length / 2,
          "the hop must be positive, and the lag from 8 to half the window");
  const Index windows = (samples - length) / hop + 1, lags = 2 * most_lag + 1;
  Array<float> out({channels, windows, lags});
  float* values = out.mutable_data();
  {
    py::gil_scoped_release release;
    const Index points = std::bit_ceil<std::size_t>(length) / 2;
    const FftPlan plan(points), columns(points / simd::kRowPoints), rows(simd::kRowPoints);
    simd::FftTables whole = plan.tables();
    std::vector<std::int32_t> positions(points);
    std::transform(whole.position, whole.position + points, positions.begin(), simd::stored_at);
    whole.position = positions.data();
    Aligned<float> scratch(3 * simd::stored_at(points) * simd::kFloatsPerPoint);
    std::fill_n(values + reference * windows * lags, windows * lags, 0.f);
    simd::gcc_phat(simd::Correlation{whole, columns.tables(), rows.tables(), window.data(), length,
                                     hop, most_lag, signals.data(), channels, samples, reference,
                                     windows, scratch.data(), values});
  }
  return out;
}

py::tuple track_delays(const Array<float>& correlations, const Array<float>& previous,
                       float least_height) {
  require(correlations.ndim() == 3 && correlations.shape(2) >= 16,
          "correlations must be channels x windows x 16 or more lags");
  const Index channels = correlations.shape(0), windows = correlations.shape(1);
  const Index lags = correlations.shape(2);
  require(previous.size() == channels, "there must be one previous delay per channel");
  Array<float> delays({channels, windows}), heights({channels, windows});
  {
    py::gil_scoped_release release;
    for (Index c = 0; c < channels; ++c)
      spatial::track_delays(correlations.data() + c * windows * lags, windows, lags,
                            previous.data()[c], least_height, delays.mutable_data() + c * windows,
                            heights.mutable_data() + c * windows);
  }
  return py::make_tuple(delays, heights);
}

Array<float> delay_and_sum(const Array<float>& signals, const Array<std::int32_t>& delays,
                           const Array<float>& weights, Index hop, Index margin) {
  require(signals.ndim() == 2 && delays.ndim() == 2 && weights.ndim() == 2 &&
              delays.shape(0) == signals.shape(0) && weights.shape(0) == signals.shape(0) &&
              delays.shape(1) == weights.shape(1) && delays.size() > 0,
          "signals, delays and weights must have a row per channel, and the last two one shape");
  const Index samples = signals.shape(1), hops = delays.shape(1) - 1;
  require(hop > 0 && margin >= 0 && margin <= samples / 2 && hops <= (samples - 2 * margin) / hop,
          "the signals must hold every hop and both margins");
  require(within(delays.data(), delays.size(), -margin, margin), "delays must fit the margin");
  Array<float> out(hops * hop);
  float* sum = out.mutable_data();
  {
    py::gil_scoped_release release;
    std::fill_n(sum, hops * hop, 0.f);
    for (Index c = 0; c < signals.shape(0); ++c)
      spatial::add_steered(signals.data() + c * samples + margin, delays.data() + c * (hops + 1),
                           weights.data() + c * (hops + 1), hops, hop, sum);
  }
  return out;
}

Array<float> band_predictors(const Array<float>& spectra, Index first, const Array<float>& window,
                             Index order) {
  require(window.ndim() == 1, "the window must be a vector");
  require(spectra.ndim() == 2 && first >= 0 && first <= spectra.shape(1) - window.size(),
          "the band must lie within the rows of spectra");
  require(order > 0 && order <= 1024, "the order must be from 1 to 1024");
  Array<float> out({spectra.shape(0), order + 1});
  {
    py::gil_scoped_release release;
    for (Index row = 0; row < spectra.shape(0); ++row)
      spatial::predictor(spectra.data() + row * spectra.shape(1) + first, window.data(),
                         window.size(), order, out.mutable_data() + row * (order + 1));
  }
  return out;
}

const Topic topic([](py::module_& module) {
  module.def("gcc_phat", gcc_phat, "signals"_a, "reference"_a, "window"_a, "hop"_a, "most_lag"_a);
  module.def("track_delays", track_delays, "correlations"_a, "previous"_a, "least_height"_a);
  module.def("delay_and_sum", delay_and_sum, "signals"_a, "delays"_a, "weights"_a, "hop"_a,
             "margin"_a);
  module.def("band_predictors", band_predictors, "spectra"_a, "first"_a, "window"_a, "order"_a);
});

}  // namespace
}  // namespace pydiar::bindings

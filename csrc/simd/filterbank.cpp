#include "simd/filterbank.hpp"

#include "simd/fft.hpp"

namespace pydiar::simd::PYDIAR_ISA {
namespace {

// Puts one frame in each lane, without its offset, pre-emphasised, windowed and padded.
void cut_frames(const Analysis& a, const float* samples, Index frames, Complex* pairs) {
  Floats* x = &pairs->re;
  const float* starts[kLanes];
  for (int lane = 0; lane < kLanes; ++lane)
    starts[lane] = samples + min<Index>(lane, frames - 1) * a.hop;
  Floats sums[4] = {};  // in one order for every width of register
  for (Index at = 0; at < a.window_length; at += kLanes) {
    Floats block[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) block[lane] = load(starts[lane] + at);
    transpose(block);
    for (int i = 0; i < kLanes; ++i) sums[i % 4] += x[at + i] = block[i];
  }
  const Floats mean = (sums[0] + sums[1] + sums[2] + sums[3]) / static_cast<float>(a.window_length);
  Floats previous = x[0] - mean;
  for (Index i = 0; i < a.window_length; ++i) {
    const Floats current = x[i] - mean;
    x[i] = (current - a.preemphasis * previous) * (0.5f * a.window[i]);  // real_bins() doubles
    previous = current;
  }
  for (Index i = a.window_length; i < 2 * a.fft.points; ++i) x[i] = Floats{};
}

void power_spectrum(const FftTables& tables, Complex* pairs, Floats* power) {
  fft(pairs, tables);
  for (Index k = 0; k <= tables.points / 2; ++k) {
    Complex low, high;
    real_bins(pairs, tables, k, low, high);
    power[k] = low.re * low.re + low.im * low.im;
    power[tables.points - k] = high.re * high.re + high.im * high.im;
  }
}

void write_bands(const Analysis& a, const Floats* power, Index frames, float* out) {
  const float* weight = a.band_weights;
  for (Index first = 0; first < a.band_count; first += kLanes) {
    const Index count = min<Index>(kLanes, a.band_count - first);
    Floats block[kLanes] = {};
    for (Index b = 0; b < count; ++b) {
      const Band band = a.bands[first + b];
      Floats energy{};
      for (Index k = 0; k < band.bins; ++k) energy += *weight++ * power[band.first_bin + k];
      block[b] = energy;
    }
    for (Floats& energy : block) energy = log(max(energy, broadcast(a.floor)));
    transpose(block);
    for (Index f = 0; f < frames; ++f) {
      float* to = out + f * a.band_count + first;
      if (count == kLanes)
        store(to, block[f]);
      else
        for (Index b = 0; b < count; ++b) to[b] = block[f][b];
    }
  }
}

}  // namespace

void log_energies(const Analysis& analysis, const float* samples, Index frames, float* out) {
  const Analysis a = analysis;  // a local copy cannot alias the buffers
  Complex pairs[kLargestFft / 2];
  Floats power[kLargestFft / 2 + 1];
  for (Index first = 0; first < frames; first += kLanes) {
    const Index count = min<Index>(kLanes, frames - first);
    cut_frames(a, samples + first * a.hop, count, pairs);
    power_spectrum(a.fft, pairs, power);
    write_bands(a, power, count, out + first * a.band_count);
  }
}

}  // namespace pydiar::simd::PYDIAR_ISA

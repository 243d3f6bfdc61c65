// Merges one recording's clusters, always the two that a linear score finds likeliest one speaker.
#pragma once

#include <array>
#include <span>

#include "simd/dispatch.hpp"

namespace pydiar::speakers {

// What two clusters have to do with each other. Merging adds these up.
struct Bond {
  double points, voices;          // inner products of the clusters' sums
  double in_speech, after_pause;  // how often one follows the other
};

constexpr Index kCues = 14;
using Cues = std::array<double, kCues>;

struct Recording {
  std::span<Bond> bonds;   // clusters x clusters, symmetric
  std::span<double> rows;  // each cluster's size
  double noise_power;      // a mean of n rows strays by this over n
  double unsteadiness;     // of the background, from 0 to 1
};

// Writes every merge as (kept, absorbed), and its cues. Uses up the recording's tables.
void merge(Recording recording, const double* weights, std::int64_t* pairs, double* cues);

}  // namespace pydiar::speakers

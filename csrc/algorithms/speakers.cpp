#include "algorithms/speakers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace pydiar::speakers {
namespace {

constexpr double kOddRows = 30, kMomentRows = 400, kLongRows = 750, kUsualRows = 1500;

// Falls smoothly from 1 to 0 as `rows` passes the limit.
double below(double limit, double rows) { return 1 / (1 + rows * rows / (limit * limit)); }

void operator+=(Bond& a, const Bond& b) {
  a = {a.points + b.points, a.voices + b.voices, a.in_speech + b.in_speech,
       a.after_pause + b.after_pause};
}

class Clusters {
 public:
  explicit Clusters(Recording recording)
      : r_(recording),
        length_(std::min(std::accumulate(r_.rows.begin(), r_.rows.end(), 0.) / kLongRows, 1.)),
        edges_(r_.rows.size()) {
    for (Index a = 0; a < std::ssize(edges_); ++a)
      for (Index b = 0; b < std::ssize(edges_); ++b) edges_[a] += a == b ? 0 : changes(a, b);
  }

  Cues cues(Index a, Index b) const {
    if (r_.rows[b] < r_.rows[a]) std::swap(a, b);
    const double smaller = r_.rows[a], larger = r_.rows[b];
    const Bond& both = bond(a, b);
    const double noise = std::sqrt(10 / (smaller + 10) + 10 / (larger + 10));
    const double distance =
        beyond_chance(a) + beyond_chance(b) - 2 * both.points / (smaller * larger);
    const double gap = std::log(std::max(distance, 1.));
    // Alike embeddings settle it, but not in a short clip, whose clusters share their background.
    const double cosine = both.voices / std::sqrt(bond(a, a).voices * bond(b, b).voices + 1e-40);
    const double alike = std::max(cosine - 0.4, 0.) * length_;
    // An odd second or two is a speaker in a short clip, and a cough or a mimicry in a long one.
    double oddness = length_ * below(kOddRows, smaller);
    // The longer a voice is heard, the odder its oddest moments, above all if some are replayed.
    oddness +=
        0.45 * std::log(std::clamp(larger / kUsualRows, 1., 10.)) * below(kMomentRows, smaller);
    // People hand over at pauses; two moods of one voice alternate anywhere.
    const double in_speech = both.in_speech / (edges_[a] + 3);
    const double after_pause = both.after_pause / (edges_[a] + 3);
    const double imbalance = std::log(larger / smaller), shift = r_.unsteadiness;
    return {1,     noise,         gap,         cosine,        imbalance,
            alike, oddness,       noise * gap, in_speech,     after_pause,
            shift, shift * noise, shift * gap, shift * cosine};
  }

  void join(Index kept, Index absorbed) {
    edges_[kept] += edges_[absorbed] - 2 * changes(kept, absorbed);
    r_.rows[kept] += r_.rows[absorbed];
    for (Index other = 0; other < std::ssize(edges_); ++other)
      bond(kept, other) += bond(absorbed, other);
    for (Index other = 0; other < std::ssize(edges_); ++other)
      bond(other, kept) += bond(other, absorbed);
  }

 private:
  Bond& bond(Index a, Index b) const { return r_.bonds[a * r_.rows.size() + b]; }
  double changes(Index a, Index b) const { return bond(a, b).in_speech + bond(a, b).after_pause; }
  double beyond_chance(Index a) const {
    return (bond(a, a).points / r_.rows[a] - r_.noise_power) / r_.rows[a];
  }

  Recording r_;
  double length_;              // from 0 for a short clip to 1
  std::vector<double> edges_;  // each cluster's changes of speaker
};

}  // namespace

void merge(Recording recording, const double* weights, std::int64_t* pairs, double* cues) {
  const Index count = std::ssize(recording.rows);
  Clusters clusters(recording);
  std::vector<double> odds(count * count);
  const auto weigh = [&](Index a, Index b) {
    const Cues values = clusters.cues(a, b);
    odds[a * count + b] = odds[b * count + a] =
        std::inner_product(values.begin(), values.end(), weights, 0.);
  };
  for (Index a = 0; a < count; ++a)
    for (Index b = 0; b < a; ++b) weigh(a, b);

  std::vector<Index> left(count);
  std::iota(left.begin(), left.end(), 0);
  while (left.size() > 1) {
    Index kept = left[0], absorbed = left[1];
    for (auto a = left.begin(); a != left.end(); ++a)
      for (auto b = a + 1; b != left.end(); ++b)
        if (odds[*a * count + *b] > odds[kept * count + absorbed]) kept = *a, absorbed = *b;
    *pairs++ = kept;
    *pairs++ = absorbed;
    cues = std::ranges::copy(clusters.cues(kept, absorbed), cues).out;
    clusters.join(kept, absorbed);
    std::erase(left, absorbed);
    for (const Index other : left)
      if (other != kept) weigh(kept, other);
  }
}

}  // namespace pydiar::speakers

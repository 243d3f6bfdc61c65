#include "algorithms/centroids.hpp"

#include <bit>
#include <utility>

namespace pydiar::linkage {
namespace {

constexpr Index kRowsPerTask = 2048;
constexpr double kRounding = 1e-12;  // the squared distance of unit vectors from noisy float32

// Returns the largest magnitude in the copy.
template <class T>
double copy_vector(const T* from, Index size, bool unit, double* to) {
  std::copy_n(from, size, to);
  // As integers, magnitudes keep their order and NaN is above them all.
  std::int64_t top = 0;
  for (Index i = 0; i < size; ++i)
    top = std::max(top, std::bit_cast<std::int64_t>(std::abs(to[i])));
  const double largest = std::bit_cast<double>(top);
  require_finite(largest <= kLargestValue);
  if (!unit) return largest;
  if (largest < 1 / kLargestValue)
    throw std::invalid_argument("a vector of zeros has no cosine distance");
  const double gain = 1 / std::sqrt(simd::inner_product(to, to, size));
  for (Index i = 0; i < size; ++i) to[i] *= gain;
  return largest * gain;
}

void insert_sorted(std::vector<Id>& ids, Id id) {
  const auto position = std::ranges::lower_bound(ids, id);
  if (position == ids.end() || *position != id) ids.insert(position, id);
}

}  // namespace

template <class T>
Centroids::Centroids(const T* vectors, std::span<const double> weights, Index dimensions, bool unit,
                     Cost cost, Workers& workers)
    : cost_(cost),
      vectors_(weights.size(), dimensions),
      weights_(weights.begin(), weights.end()),
      least_weight_(std::ranges::min(weights)),
      sketches_(weights.size(), dimensions) {
  std::vector<double> largest(size());
  workers.for_ranges(size(), kRowsPerTask, [&](Index begin, Index end) {
    for (Index id = begin; id < end; ++id)
      largest[id] = copy_vector(vectors + id * dimensions, dimensions, unit, vectors_[id]);
  });
  // A power of two rounds nothing.
  gain_ = std::ldexp(1, -std::ilogb(std::max(std::ranges::max(largest), 1 / kLargestValue)));
  // Without `unit`, a vector's inner product may be larger with a longer one than with its copy.
  if (unit || cost == Cost::ward) copy_distance_ = unit ? kRounding * cost_scale() : 0;

  // Ward's costs do not depend on the origin, and sketches are most precise near it.
  if (cost == Cost::ward) {
    for (Index i = 0; i < dimensions; ++i) {
      double sample[63];
      for (Index k = 0; k < 63; ++k) sample[k] = vectors_[k * size() / 63][i];
      std::ranges::nth_element(sample, sample + 31);
      origin_.push_back(sample[31] * gain_);
    }
  }

  workers.for_ranges(size(), kRowsPerTask, [&](Index begin, Index end) {
    for (Index id = begin; id < end; ++id) {
      double* values = vectors_[id];
      for (Index i = 0; i < dimensions; ++i) values[i] *= gain_;
      sketch(id);
    }
  });
}

template Centroids::Centroids(const float*, std::span<const double>, Index, bool, Cost, Workers&);
template Centroids::Centroids(const double*, std::span<const double>, Index, bool, Cost, Workers&);

void Centroids::add_cannot_link(Id a, Id b) {
  cannot_link_.resize(size());
  insert_sorted(cannot_link_[a], b);
  insert_sorted(cannot_link_[b], a);
}

double Centroids::union_bound(Id a, double bound_a, Id b, double bound_b, double between) const {
  // The Lance-Williams update. Ward's grows with the third cluster's weight.
  const double wa = weights_[a], wb = weights_[b], wk = cost_ == Cost::ward ? least_weight_ : 0;
  const double bound = ((wa + wk) * bound_a + (wb + wk) * bound_b - wk * between) / (wa + wb + wk);
  return std::max(bound, std::min(bound_a, bound_b));
}

std::vector<Id> Centroids::copies_together() const {
  if (copy_distance_ < 0) return {};
  std::vector<double> direction(dimensions());
  for (Index i = 0; i < dimensions(); ++i) direction[i] = std::sin(1.0 + i * i);
  std::vector<std::pair<double, Id>> projections(size());
  for (Id id = 0; id < size(); ++id)
    projections[id] = {simd::inner_product(vector(id), direction.data(), dimensions()), id};
  std::ranges::sort(projections);
  std::vector<Id> order(size());
  std::ranges::transform(projections, order.begin(), [](auto pair) { return pair.second; });
  return order;
}

void Centroids::merge(Id kept, Id absorbed) {
  weights_[kept] += weights_[absorbed];
  const double share = weights_[absorbed] / weights_[kept];
  double* a = vectors_[kept];
  const double* b = vectors_[absorbed];
  for (Index i = 0; i < dimensions(); ++i) a[i] += share * (b[i] - a[i]);
  sketch(kept);

  if (cannot_link_.empty()) return;
  for (const Id other : std::exchange(cannot_link_[absorbed], {})) {
    std::erase(cannot_link_[other], absorbed);
    add_cannot_link(kept, other);
  }
}

void Centroids::sketch(Id id) {
  if (cost_ == Cost::inner_product) return sketches_.set(id, vector(id), 0, 1);
  std::vector<double> moved(dimensions());
  for (Index i = 0; i < dimensions(); ++i) moved[i] = vector(id)[i] - origin_[i];
  const double square = simd::inner_product(moved.data(), moved.data(), dimensions());
  sketches_.set(id, moved.data(), square, 1 / weights_[id]);
}

}  // namespace pydiar::linkage

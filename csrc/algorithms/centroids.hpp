// Clusters of vectors, under the two linkages that need only their centroids.
#pragma once

#include "algorithms/parallel.hpp"
#include "algorithms/sketches.hpp"

namespace pydiar::linkage {

enum class Cost {
  ward,           // |a - b|^2 / (1 / a.weight + 1 / b.weight), the growth of the sum of squares
  inner_product,  // -a.b, which is minus the weighted mean over all pairs of members
};

class Centroids {
 public:
  // `unit` scales each vector to length 1 first.
  template <class T>
  Centroids(const T* vectors, std::span<const double> weights, Index dimensions, bool unit,
            Cost cost, Workers& workers);

  Index size() const { return weights_.size(); }
  Index dimensions() const { return vectors_.width(); }
  const double* vector(Id id) const { return vectors_[id]; }
  const Sketches& sketches() const { return sketches_; }
  void prefetch(Id id) const { vectors_.prefetch(id); }

  // The vectors are scaled into float32's range, and every cost is this many times the caller's.
  double cost_scale() const { return gain_ * gain_; }

  // From now on, clusters that hold a and b cost infinity.
  void add_cannot_link(Id a, Id b);

  bool cannot_link(Id a, Id b) const {
    return !cannot_link_.empty() && std::ranges::binary_search(cannot_link_[a], b);
  }

  double cost(Id a, Id b) const {
    if (cannot_link(a, b)) return INFINITY;
    if (cost_ == Cost::inner_product)
      return -simd::inner_product(vector(a), vector(b), dimensions());
    return simd::squared_distance(vector(a), vector(b), dimensions()) /
           (1 / weights_[a] + 1 / weights_[b]);
  }

  // The least that the union of a and b can cost with a cluster that costs at least `bound_a`
  // with a and `bound_b` with b. Neither bound may be below `between`, the cost of a with b.
  double union_bound(Id a, double bound_a, Id b, double bound_b, double between) const;

  // Whether a and b are one vector but for rounding, so that no other pair costs less.
  bool are_copies(Id a, Id b) const {
    return simd::squared_distance(vector(a), vector(b), dimensions()) <= copy_distance_;
  }

  // An order in which copies are neighbours. It is empty if copies need not merge first.
  std::vector<Id> copies_together() const;

  void merge(Id kept, Id absorbed);

 private:
  void sketch(Id id);

  Cost cost_;
  Table<double> vectors_;
  std::vector<double> weights_;
  double least_weight_, gain_ = 1;
  double copy_distance_ = -1;   // squared
  std::vector<double> origin_;  // of Ward's sketches
  Sketches sketches_;
  std::vector<std::vector<Id>> cannot_link_;  // each ascending; empty until a pair is added
};

}  // namespace pydiar::linkage

// Ways to fill the shortlists, with lower bounds on the costs.
#pragma once

#include <random>

#include "algorithms/centroids.hpp"
#include "algorithms/shortlists.hpp"

namespace pydiar::linkage {

class NeighbourSearch {
 public:
  NeighbourSearch(const Centroids& centroids, Shortlists& lists, Workers& workers)
      : centroids_(centroids), lists_(lists), workers_(workers) {}

  // Offers every pair among `ids` to both of its sides.
  void compare_all(Ids ids);

  // The same for the pairs that are likely to be close. Each call looks at other ones.
  void compare_likely(Ids ids);

  // Offers each of `others` to each of `ids`, of which there are at most Columns::kMost. Those
  // that are marked in `crowded` get exact costs.
  void search(Ids ids, std::span<const char> crowded, Ids others, Workers& workers);

 private:
  std::vector<Id> sample_close_pairs(Ids ids);
  void compare_block(Ids group, Index first);
  void introduce_candidates(Ids ids);

  const Centroids& centroids_;
  Shortlists& lists_;
  Workers& workers_;
  std::mt19937 random_;
};

}  // namespace pydiar::linkage

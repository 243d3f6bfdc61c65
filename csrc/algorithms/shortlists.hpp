#pragma once

#include <atomic>
#include <cmath>
#include <thread>

#include "algorithms/dendrogram.hpp"
#include "algorithms/table.hpp"

namespace pydiar::linkage {

struct Candidate {
  double cost;
  Id id;
  bool operator<(const Candidate& other) const {
    return cost < other.cost || (cost == other.cost && id < other.id);
  }
};

// For each owner, the cheapest few of the candidates that were offered, cheapest first. Any thread
// may offer, and the lists do not depend on the order of the offers.
class Shortlists {
 public:
  // Only costs below `ceiling` are kept.
  Shortlists(Index owners, Index length, double ceiling)
      : ceiling_(ceiling), candidates_(owners, length), heads_(owners) {
    for (Index owner = 0; owner < owners; ++owner) clear(owner);
  }

  Index length() const { return candidates_.width(); }
  std::span<Candidate> operator[](Id owner) { return {candidates_[owner], heads_[owner].size}; }

  void clear(Id owner) {
    heads_[owner].size = 0;
    set_limit(owner, ceiling_);
  }

  // After this the owner takes no offers until it is cleared.
  void truncate(Id owner, Index size) { heads_[owner].size = size; }

  // Whatever was refused or pushed out costs at least this.
  double bound(Id owner) const {
    return heads_[owner].size == length() ? candidates_[owner][length() - 1].cost : ceiling_;
  }

  // A little above the bound, so that a test in float32 lets through all that might be kept.
  float limit(Id owner) const { return heads_[owner].limit.load(std::memory_order_relaxed); }

  void prefetch(Id owner) const {
    __builtin_prefetch(&heads_[owner]);
    candidates_.prefetch(owner);
  }

  void offer(Id owner, Candidate candidate) {
    if (candidate.cost > limit(owner) || candidate.cost >= ceiling_) return;
    std::atomic<bool>& locked = heads_[owner].locked;
    while (locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    insert(owner, candidate);
    locked.store(false, std::memory_order_release);
  }

 private:
  struct Head {
    std::atomic<float> limit;
    std::uint16_t size;
    std::atomic<bool> locked;
  };

  void set_limit(Id owner, double bound) {
    heads_[owner].limit.store(bound + 1e-6 * std::abs(bound) + 1e-30, std::memory_order_relaxed);
  }

  void insert(Id owner, Candidate candidate) {
    Candidate* list = candidates_[owner];
    const Index size = heads_[owner].size;
    Index position = size;
    while (position > 0 && candidate < list[position - 1]) --position;
    if (position == length() || (position > 0 && list[position - 1].id == candidate.id)) return;
    const Index last = std::min(size, length() - 1);
    std::copy_backward(list + position, list + last, list + last + 1);
    list[position] = candidate;
    heads_[owner].size = last + 1;
    if (last + 1 == length()) set_limit(owner, list[last].cost);
  }

  double ceiling_;
  Table<Candidate> candidates_;
  std::vector<Head> heads_;
};

}  // namespace pydiar::linkage

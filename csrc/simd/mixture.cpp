#include "simd/mixture.hpp"

#include "simd/mask.hpp"

namespace pydiar::simd::PYDIAR_ISA {
namespace {

constexpr int kListed = kLanes < 8 ? kLanes : 8;
using Positions = std::uint16_t __attribute__((vector_size(16)));

// For each mask of kListed bits, where its set bits are and how many.
struct BitLists {
  alignas(16) std::uint16_t positions[1 << kListed][8] = {};
  std::uint8_t count[1 << kListed] = {};
  constexpr BitLists() {
    for (int mask = 0; mask < 1 << kListed; ++mask)
      for (int bit = 0; bit < kListed; ++bit)
        if (mask >> bit & 1) positions[mask][count[mask]++] = bit;
  }
};
constexpr BitLists kBitLists;

float best_score(const float* scores, Index components) {
  Floats best[4];
  for (int i = 0; i < 4; ++i) best[i] = load(scores + i * kLanes);
  for (Index c = 4 * kLanes; c < components; c += 4 * kLanes)
    for (int i = 0; i < 4; ++i) best[i] = max(best[i], load(scores + c + i * kLanes));
  return max_lane(max(max(best[0], best[1]), max(best[2], best[3])));
}

// Lists the components that reach the floor. Which do is unpredictable, so nothing branches on it.
Index choose(const float* scores, Index components, float floor, std::uint16_t* chosen) {
  const Floats floors = broadcast(max(floor, -__FLT_MAX__));  // the padding must never pass
  Index count = 0;
  Positions first = {};
#pragma GCC unroll 4
  for (Index c = 0; c < components; c += kLanes) {
    const unsigned lanes = at_most(floors, load(scores + c));
    for (int part = 0; part < kLanes; part += kListed, first += kListed) {
      const unsigned mask = lanes >> part & 0xff;
      Positions positions;
      __builtin_memcpy(&positions, kBitLists.positions[mask], sizeof positions);
      positions += first;
      __builtin_memcpy(chosen + count, &positions, sizeof positions);
      count += kBitLists.count[mask];
    }
  }
  return count;
}

using Terms = float __attribute__((vector_size(4 * kListed), aligned(4), may_alias));

template <int kVectors>
void add_terms(const Responsibilities& job, Index count, const float* terms, float scale,
               Index column) {
  Terms scaled[kVectors];
  for (int v = 0; v < kVectors; ++v) scaled[v] = ((const Terms*)(terms + column))[v] * scale;
  for (Index i = 0; i < count; ++i) {
    Terms* sums = (Terms*)(job.sums + job.chosen[i] * job.width + column);
    const float share = job.shares[i];
    for (int v = 0; v < kVectors; ++v) sums[v] += scaled[v] * share;
  }
}

}  // namespace

void share_frames(const Responsibilities& shared) {
  const Responsibilities job = shared;  // a local copy cannot alias the sums
  for (Index frame = 0; frame < job.frames; ++frame) {
    const float* scores = job.scores + frame * job.score_stride;
    const float best = best_score(scores, job.components);
    const Index count = choose(scores, job.components, best - job.beam, job.chosen);

    for (Index i = 0; i < count; ++i) job.shares[i] = scores[job.chosen[i]];
    store(job.shares + count, broadcast(-__FLT_MAX__));
    Floats totals = {};
    for (Index i = 0; i < count; i += kLanes) {
      const Floats shares = exp(max(load(job.shares + i) - best, broadcast(-40.f)));
      store(job.shares + i, shares);
      totals += shares;
    }
    const float total = sum_lanes(totals);
    job.log_likelihoods[frame] = best + __builtin_logf(total);

    const float* terms = job.terms + frame * job.term_stride;
    Index column = 0;
    for (; column + 3 * kListed <= job.width; column += 3 * kListed)
      add_terms<3>(job, count, terms, 1 / total, column);
    for (; column < job.width; column += kListed)
      add_terms<1>(job, count, terms, 1 / total, column);
  }
}

}  // namespace pydiar::simd::PYDIAR_ISA

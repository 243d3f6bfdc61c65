#include "simd/screen.hpp"

#include "simd/mask.hpp"
#include "simd/vec.hpp"
#include "simd/words.hpp"

namespace pydiar::simd::PYDIAR_ISA {
namespace {

constexpr int kPanel = 2 * kLanes;

// Kept apart from its caller, whose values would push the sums out of the registers.
[[gnu::noinline]] void multiply_panel(const Screen& s, const std::int32_t* panel,
                                      Ints (&products)[kScreenRows][2]) {
  Ints sums[kScreenRows][2] = {};
  for (Index word = 0; word < s.words; ++word, panel += kPanel) {
    const Ints left = load(panel), right = load(panel + kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < kScreenRows; ++r) {
      const Ints value = s.rows[r][word] + Ints{};
      sums[r][0] += multiply_halves(value, left);
      sums[r][1] += multiply_halves(value, right);
    }
  }
#pragma GCC unroll 6
  for (int r = 0; r < kScreenRows; ++r) products[r][0] = sums[r][0], products[r][1] = sums[r][1];
}

}  // namespace

Index screen(const Screen& s, Hit* hits) {
  Index count = 0;
  for (Index first = s.begin; first < s.end; first += kPanel) {
    Ints products[kScreenRows][2];
    multiply_panel(s, s.packed + first * s.words, products);
    for (int half = 0; half < 2; ++half) {
      const Index at = first + half * kLanes;
      const Terms<Floats> column{load(s.column_terms.scale + at), load(s.column_terms.offset + at),
                                 load(s.column_terms.divisor + at),
                                 load(s.column_terms.limit + at)};
#pragma GCC unroll 6
      for (int r = 0; r < kScreenRows; ++r) {
        const Terms<float>& row = s.row_terms[r];
        const Floats product = __builtin_convertvector(products[r][half], Floats);
        const Floats gap = (row.offset + column.offset) - (row.scale * column.scale) * product;
        const Floats divisor = row.divisor + column.divisor;
        unsigned found = at_most(gap, max(broadcast(row.limit), column.limit) * divisor);
        if (__builtin_expect(!found, true)) continue;
        const Floats cost = gap / divisor;
        for (; found; found &= found - 1) {
          const int lane = __builtin_ctz(found);
          hits[count++] = {std::int16_t(r), std::int16_t(at + lane), cost[lane]};
        }
      }
    }
  }
  return count;
}

}  // namespace pydiar::simd::PYDIAR_ISA

#include "simd/linkage.hpp"

#include "simd/vec.hpp"

namespace pydiar::simd::PYDIAR_ISA {
namespace {

constexpr int kWidth = kLanes / 2;
using Doubles = double __attribute__((vector_size(8 * kWidth)));

inline Doubles load_doubles(const double* from) {
  Doubles values;
  __builtin_memcpy(&values, from, sizeof values);
  return values;
}

template <class Term>
double sum_terms(const double* a, const double* b, Index size, Term term) {
  constexpr int kChains = 4;
  const auto term_at = [&](Index i) { return term(load_doubles(a + i), load_doubles(b + i)); };
  Doubles sums[kChains] = {};
  Index i = 0;
  for (; i + kChains * kWidth <= size; i += kChains * kWidth)
    for (int chain = 0; chain < kChains; ++chain) sums[chain] += term_at(i + chain * kWidth);
  for (; i + kWidth <= size; i += kWidth) sums[0] += term_at(i);
  const Doubles sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double total = 0;
  for (int lane = 0; lane < kWidth; ++lane) total += sum[lane];
  for (; i < size; ++i) total += term(a[i], b[i]);
  return total;
}

template <class T>
T lance_williams(const Join& join, T to_kept, T to_absorbed, T weight) {
  return ((join.kept_weight + weight) * to_kept + (join.absorbed_weight + weight) * to_absorbed -
          weight * join.distance) /
         (join.kept_weight + join.absorbed_weight + weight);
}

}  // namespace

double inner_product(const double* a, const double* b, Index size) {
  return sum_terms(a, b, size, [](auto x, auto y) { return x * y; });
}

double squared_distance(const double* a, const double* b, Index size) {
  return sum_terms(a, b, size, [](auto x, auto y) { return (x - y) * (x - y); });
}

Index place_of_least(const double* row, Index length) {
  Index position = 0;
  double least = __builtin_inf();
  for (Index first = 0; first < length; first += kRowUnit) {
    Doubles lanes = load_doubles(row + first);
    for (Index i = kWidth; i < kRowUnit; i += kWidth)
      lanes = min(lanes, load_doubles(row + first + i));
    double low = lanes[0];
    for (int lane = 1; lane < kWidth; ++lane) low = min(low, lanes[lane]);
    if (low < least) least = low, position = first;
  }
  while (row[position] > least) ++position;
  return position;
}

void join_rows(const Join& shared_join, double* kept, const double* absorbed, const double* weights,
               Index length) {
  const Join join = shared_join;  // a local copy cannot alias the row
  for (Index i = 0; i < length; i += kWidth) {
    const Doubles joined = lance_williams(join, load_doubles(kept + i), load_doubles(absorbed + i),
                                          load_doubles(weights + i));
    __builtin_memcpy(kept + i, &joined, sizeof joined);
  }
}

void replay_joins(const Join* joins, Index count, double* row, double weight) {
  constexpr Index kAhead = 16;  // a row that has much to replay is no longer in the cache
  for (const Join* join = joins; join != joins + count; ++join) {
    if (joins + count - join > kAhead) {
      __builtin_prefetch(row + join[kAhead].kept);
      __builtin_prefetch(row + join[kAhead].absorbed);
    }
    row[join->kept] = lance_williams(*join, row[join->kept], row[join->absorbed], weight);
    row[join->absorbed] = __builtin_inf();
  }
}

}  // namespace pydiar::simd::PYDIAR_ISA

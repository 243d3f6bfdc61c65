#include "algorithms/neighbours.hpp"

#include "algorithms/cells.hpp"

namespace pydiar::linkage {

void NeighbourSearch::compare_all(Ids ids) {
  workers_.for_ranges(ids.size(), Columns::kMost,
                      [&](Index first, Index) { compare_block(ids, first); });
}

void NeighbourSearch::compare_likely(Ids ids) {
  const auto cells = draw_cells(centroids_, ids, sample_close_pairs(ids), random_, workers_);
  workers_.for_each(cells.size(), [&](Index cell) {
    for (Index first = 0; first < std::ssize(cells[cell]); first += Columns::kMost)
      compare_block(cells[cell], first);
  });
  for (int round = 0; round < 2; ++round) introduce_candidates(ids);
}

void NeighbourSearch::search(Ids ids, std::span<const char> crowded, Ids others, Workers& workers) {
  // Starting a thread costs about as much as comparing this many pairs.
  constexpr Index kPairsPerTask = 40'000, kLeastRows = 1024;
  const Index step = std::max(kPairsPerTask / std::ssize(ids), kLeastRows);
  workers.for_ranges(others.size(), step, [&](Index begin, Index end) {
    const Ids rows = others.subspan(begin, end - begin);
    Columns columns(centroids_.sketches(), ids);
    for (Index c = 0; c < std::ssize(ids); ++c) columns.set_limit(c, lists_.limit(ids[c]));
    columns.screen(centroids_.sketches(), rows, [&](Index row, Index column, double cost) {
      const Id id = ids[column], other = rows[row];
      if (id == other || centroids_.cannot_link(id, other)) return;
      lists_.offer(id, {crowded[column] ? centroids_.cost(id, other) : cost, other});
      columns.set_limit(column, lists_.limit(id));
    });
  });
}

// Some of `ids`, each followed by its nearest neighbour.
std::vector<Id> NeighbourSearch::sample_close_pairs(Ids ids) {
  const std::vector<char> none_crowded(Columns::kMost);
  const Index size = std::min(Columns::kMost, std::ssize(ids));
  std::vector<Id> pairs, sample(size);
  for (int batch = 0; batch < 2; ++batch) {
    for (Id& id : sample) id = ids[random_() % ids.size()];
    search(sample, none_crowded, ids, workers_);
    for (const Id id : sample)
      if (!lists_[id].empty()) pairs.insert(pairs.end(), {id, lists_[id][0].id});
  }
  return pairs;
}

// Compares the block of `group` that begins at `first` with itself and all that comes before it.
void NeighbourSearch::compare_block(Ids group, Index first) {
  const Ids block = group.subspan(first, std::min(Columns::kMost, std::ssize(group) - first));
  for (const Id id : block) lists_.prefetch(id);
  Columns columns(centroids_.sketches(), block);
  for (Index c = 0; c < std::ssize(block); ++c) columns.set_limit(c, lists_.limit(block[c]));
  columns.screen(
      centroids_.sketches(), group.first(first + block.size()), first,
      [&](Index row) {
        if (row + simd::kScreenRows < std::ssize(group))
          lists_.prefetch(group[row + simd::kScreenRows]);
        return lists_.limit(group[row]);
      },
      [&](Index row, Index column, float cost) {
        const Id a = group[row], b = block[column];
        if (row >= first + column || centroids_.cannot_link(b, a)) return;
        lists_.offer(a, {cost, b});
        lists_.offer(b, {cost, a});
        columns.set_limit(column, lists_.limit(b));
      });
}

// Compares each list's candidates with one another, which finds most of what the cells missed.
void NeighbourSearch::introduce_candidates(Ids ids) {
  constexpr Index kListsPerTask = 1024;
  // From a copy, so that the result does not depend on the threads' pace.
  Table<Id> groups(ids.size(), lists_.length());
  std::vector<Id> sizes(ids.size());
  workers_.for_ranges(ids.size(), kListsPerTask, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      sizes[i] = std::ranges::transform(lists_[ids[i]], groups[i], &Candidate::id).out - groups[i];
  });
  workers_.for_ranges(ids.size(), kListsPerTask, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      if (sizes[i] > 1) compare_block(Ids(groups[i], sizes[i]), 0);
  });
}

}  // namespace pydiar::linkage

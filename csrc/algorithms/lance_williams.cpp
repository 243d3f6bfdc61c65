#include "algorithms/lance_williams.hpp"

#include <cmath>

#include "algorithms/round_up.hpp"
#include "algorithms/table.hpp"
#include "simd/linkage.hpp"

namespace pydiar::linkage {
namespace {

// The distances among the living clusters. The usual algorithm copies the matrix and updates a
// row and a column at each merge, and the columns' cache misses are nearly all of its time. Here a
// leaf has a row only once the chain reaches it, a merge writes only the union's row, and any
// other row replays the merges that it has missed when it is next read. The rows close up as
// clusters go, since touching fresh memory is the next largest cost.
class LazyMatrix {
 public:
  LazyMatrix(const Distances& distances, std::span<const double> weights, Update update,
             Workers& workers)
      : distances_(distances),
        update_(update),
        workers_(workers),
        unweighted_(std::ranges::all_of(weights, [](double weight) { return weight == 1; })),
        weights_(weights.begin(), weights.end()),
        length_(round_up(weights.size(), simd::kRowUnit)),
        values_(weights.size(), stride()),
        clusters_(weights.size()),
        columns_(all_ids(weights.size())),
        ids_(columns_),
        unread_(columns_),
        read_(weights.size()),
        third_weights_(length_) {
    if (update != Update::average) std::ranges::copy(weights, third_weights_.begin());
  }

  Id nearest(Id id) { return ids_[simd::place_of_least(current_row(id), length_)]; }

  // Returns the height.
  double merge(Id kept, Id absorbed) {
    double* row = current_row(kept);
    const double* other = current_row(absorbed);
    const simd::Join join{columns_[kept], columns_[absorbed], weights_[kept], weights_[absorbed],
                          row[columns_[absorbed]]};
    simd::join_rows(join, row, other, third_weights_.data(), length_);
    joins_.push_back(join);
    clusters_[kept].joins_seen = joins_.size();
    weights_[kept] += weights_[absorbed];
    third_weights_[join.kept] += third_weights_[join.absorbed];

    spare_rows_.push_back(clusters_[absorbed].row);
    row_columns_[clusters_[absorbed].row] = ids_[join.absorbed] = kNone;
    if (4 * std::ssize(joins_) > length_) close_up();
    return update_ == Update::ward_squared ? std::sqrt(join.distance) : join.distance;
  }

 private:
  static constexpr Id kNone = -1;

  struct Cluster {
    Id row = kNone;
    Id joins_seen = 0;
  };

  // An odd number of cache lines a row spreads a column over the whole cache.
  Index stride() const { return length_ + 8; }

  double* current_row(Id id) {
    Cluster& cluster = clusters_[id];
    if (cluster.row == kNone) cluster = {read_leaf(id), Id(joins_.size())};
    double* row = values_[0] + cluster.row * stride();
    const Index missed = joins_.size() - cluster.joins_seen;
    simd::replay_joins(joins_.data() + cluster.joins_seen, missed, row,
                       third_weights_[columns_[id]]);
    cluster.joins_seen = joins_.size();
    return row;
  }

  // Returns the leaf's new row. Every other row holds its own distance to the leaf.
  Id read_leaf(Id leaf) {
    const Id number = spare_row();
    double* row = values_[0] + number * stride();
    std::fill_n(row, length_, INFINITY);

    unread_.erase(std::ranges::lower_bound(unread_, leaf));
    distances_(leaf, unread_, read_.data());
    bool finite = true;
    const bool squared = update_ == Update::ward_squared, weighted = squared && !unweighted_;
    for (Index i = 0; i < std::ssize(unread_); ++i) {
      const Id other = unread_[i];
      double value = read_[i];
      finite &= std::abs(value) <= kLargestValue;
      if (squared) value *= value;
      if (weighted)
        value *= 2 * (weights_[leaf] * weights_[other]) / (weights_[leaf] + weights_[other]);
      row[columns_[other]] = value;
    }
    require_finite(finite);

    const double* column = values_[0] + columns_[leaf];
    const Index rows = row_columns_.size(), step = stride();
    for (Index i = 0; i < rows; ++i) {
      if (i + kAhead < rows) __builtin_prefetch(column + (i + kAhead) * step, 0, 2);
      if (row_columns_[i] != kNone) row[row_columns_[i]] = column[i * step];
    }
    row_columns_[number] = columns_[leaf];
    return number;
  }

  Id spare_row() {
    if (spare_rows_.empty()) {
      row_columns_.push_back(kNone);
      return row_columns_.size() - 1;
    }
    const Id number = spare_rows_.back();
    spare_rows_.pop_back();
    return number;
  }

  // Drops the spare rows and the columns of clusters that are gone. Values only move down.
  void close_up() {
    std::vector<Id> living = all_ids(ids_.size()), owners;
    std::erase_if(living, [&](Id column) { return ids_[column] == kNone; });
    const Index count = living.size(), length = round_up(count, simd::kRowUnit);
    const Index new_stride = stride() - length_ + length;
    for (const Id column : row_columns_) {
      if (column == kNone) continue;
      const double* from = current_row(ids_[column]);
      double* to = values_[0] + owners.size() * new_stride;
      for (Index i = 0; i < count; ++i) to[i] = from[living[i]];
      std::fill(to + count, to + length, INFINITY);
      clusters_[ids_[column]] = {Id(owners.size()), 0};
      owners.push_back(ids_[column]);
      workers_.poll();
    }
    for (Id column = 0; column < count; ++column) {
      ids_[column] = ids_[living[column]];
      columns_[ids_[column]] = column;
      third_weights_[column] = third_weights_[living[column]];
    }
    ids_.resize(count);
    row_columns_.clear();
    for (const Id id : owners) row_columns_.push_back(columns_[id]);
    spare_rows_.clear();
    joins_.clear();
    length_ = length;
  }

  const Distances& distances_;
  Update update_;
  Workers& workers_;
  bool unweighted_;
  std::vector<double> weights_;
  Index length_;
  Table<double> values_;  // room for the worst case, of which only the start is ever touched
  std::vector<Cluster> clusters_;
  std::vector<Id> columns_, ids_;  // each cluster's column, and each column's cluster
  std::vector<Id> unread_;         // the leaves that have no row yet, ascending
  std::vector<double> read_;
  std::vector<double> third_weights_;  // by column
  std::vector<Id> row_columns_;        // the column of each row's cluster
  std::vector<Id> spare_rows_;
  std::vector<simd::Join> joins_;  // of columns, since the rows last closed up
};

}  // namespace

Distances euclidean_distances(std::vector<double> vectors, Index dimensions) {
  return [vectors = std::move(vectors), dimensions](Id leaf, Ids others, double* out) {
    for (const Id other : others)
      *out++ = std::sqrt(simd::squared_distance(&vectors[leaf * dimensions],
                                                &vectors[other * dimensions], dimensions));
  };
}

Dendrogram lance_williams(const Distances& distances, std::span<const double> weights,
                          Update update, Workers& workers) {
  constexpr std::size_t kShortChain = 4;
  const Index leaves = weights.size();
  LazyMatrix matrix(distances, weights, update, workers);
  Dendrogram tree(leaves);
  std::vector<Id> chain{0};
  while (tree.merges() < leaves - 1) {
    const Id last = chain.back(), next = matrix.nearest(last);
    if (std::ranges::find(chain, next) == chain.end()) {
      chain.push_back(next);
    } else {
      // Distances never grow along the chain, so the previous cluster is as near as `next`.
      const Id previous = chain.end()[-2];
      tree.add(previous, last, matrix.merge(previous, last));
      // Going on from the union finishes a tight group while its rows are in the cache, and leaves
      // few rows behind. Only a short chain is given up for that, so the time stays quadratic.
      if (chain.size() <= kShortChain)
        chain = {previous};
      else
        chain.resize(chain.size() - 2);
    }
    workers.poll();
  }
  return tree;
}

}  // namespace pydiar::linkage

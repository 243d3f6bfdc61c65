// Each pair has a linear system of its own, in the sum of its two scatter matrices. Conjugate
// gradients solve it in a few products with them, and all the pairs of a tile that share a sample
// make one matrix product.
#include "algorithms/hotelling.hpp"

#include "algorithms/pair_tiles.hpp"
#include "algorithms/round_up.hpp"
#include "simd/conjugate.hpp"

namespace pydiar {
namespace {

constexpr Index kRowGroup = 6;  // simd::multiply is slow on fewer rows, so stale ones fill up
constexpr Index kSide = 8 * kRowGroup;
constexpr Index kMostSteps = 1000;

// The rest of 1e-4 is for rounding, of which a system that takes many steps has more.
double tolerance(Index step) { return step < 7 ? 7e-5 : 1e-5; }

Index padded(Index rank) { return round_up(rank, simd::kConjugateGroup); }

Affine scaled(const float* matrix, float factor, Index rank) {
  std::vector<float> values(matrix, matrix + rank * rank);
  for (float& value : values) value *= factor;
  return Affine(values.data(), nullptr, rank, rank);
}

struct Pair {
  simd::Conjugate solve;
  Index i, j, position;
};

// The unfinished pairs of one tile, in order of i. Pair k's vectors lie in slot k.
class TileSolver {
 public:
  TileSolver(const std::vector<Sample>& samples, const PairTile& tile)
      : samples_(samples),
        first_j_(tile.first_j),
        length_(std::ssize(samples[0].mean)),
        slots_((kSide * kSide + kRowGroup) * 3 * length_),
        gathered_(kSide * length_),
        images_(kSide * length_) {
    tile.for_each([&](Index i, Index j, Index position) {
      const Sample &a = samples[i], &b = samples[j];
      float* slot = slots_.data() + 3 * length_ * std::ssize(pairs_);
      for (Index d = 0; d < length_; ++d) slot[d] = a.mean[d] - b.mean[d];
      const float floor = 0.99f * std::min(a.floor, b.floor);  // the bound needs it strictly below
      simd::Conjugate solve{slot, a.diagonal.data(), b.diagonal.data(), length_, floor};
      simd::start_conjugate(solve);
      pairs_.push_back({solve, i, j, position});
    });
  }

  void run(double* distances) {
    for (Index step = 0; !pairs_.empty(); ++step) {
      retire(distances, step);
      multiply_by_i();
      multiply_by_j_and_step();
    }
  }

 private:
  void retire(double* distances, Index step) {
    Index kept = 0;
    for (Pair pair : pairs_) {
      const double uncertainty = pair.solve.slack * pair.solve.energy / 2;
      if (uncertainty > tolerance(step) * pair.solve.value && step < kMostSteps) {
        float* slot = slots_.data() + 3 * length_ * kept;
        if (slot != pair.solve.vectors) std::copy_n(pair.solve.vectors, 2 * length_, slot);
        pair.solve.vectors = slot;
        pairs_[kept++] = pair;
      } else {
        const double m = samples_[pair.i].size, n = samples_[pair.j].size;
        distances[pair.position] = m * n / (m + n) * (m + n - 2) * (pair.solve.value + uncertainty);
      }
    }
    pairs_.erase(pairs_.begin() + kept, pairs_.end());
  }

  // What spills over into the next sample's images is overwritten in its turn.
  void multiply_by_i() {
    for (auto first = pairs_.begin(), end = first; first != pairs_.end(); first = end) {
      while (end != pairs_.end() && end->i == first->i) ++end;
      float* direction = first->solve.vectors + length_;
      multiply(first->i, direction, end - first, direction + length_, 3 * length_);
    }
  }

  void multiply_by_j_and_step() {
    for (Pair& pair : pairs_) of_j_[pair.j - first_j_].push_back(&pair.solve);
    for (Index k = 0; k < kSide; of_j_[k++].clear()) {
      const Index rows = std::ssize(of_j_[k]);
      if (!rows) continue;
      for (Index row = 0; row < rows; ++row)
        std::copy_n(of_j_[k][row]->vectors + length_, length_, gathered_.data() + row * length_);
      multiply(first_j_ + k, gathered_.data(), rows, images_.data(), length_);
      for (Index row = 0; row < rows; ++row)
        simd::step_conjugate(*of_j_[k][row], images_.data() + row * length_);
    }
  }

  void multiply(Index sample, const float* directions, Index rows, float* images, Index stride) {
    simd::Product product =
        samples_[sample].scatter.product(directions, round_up(rows, kRowGroup), images);
    product.row_stride = product.out_stride = stride;
    simd::multiply(product);
  }

  const std::vector<Sample>& samples_;
  Index first_j_, length_;
  Aligned<float> slots_, gathered_, images_;
  std::vector<Pair> pairs_;
  std::vector<simd::Conjugate*> of_j_[kSide];
};

}  // namespace

Sample::Sample(const float* values, const float* covariance, double size, float floor, Index rank)
    : size(size),
      floor(floor),
      scatter(scaled(covariance, size - 1, rank)),
      mean(padded(rank)),
      diagonal(padded(rank), 1.f) {
  std::copy_n(values, rank, mean.data());
  for (Index d = 0; d < rank; ++d) diagonal[d] = (size - 1) * covariance[d * rank + d];
}

void hotelling_distances(const std::vector<Sample>& samples, double* distances, Workers& workers) {
  for_pair_tiles(std::ssize(samples), kSide, workers,
                 [&](const PairTile& tile) { TileSolver(samples, tile).run(distances); });
}

}  // namespace pydiar

#include "algorithms/bottleneck.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include "algorithms/affine.hpp"
#include "algorithms/round_up.hpp"
#include "simd/relevance.hpp"

namespace pydiar::bottleneck {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Index padded(Index n) { return round_up(n, simd::kRelevancePadding); }

double x_log_x(double x) { return x > 0 ? x * std::log(x) : 0; }

// The clusters' shares of p(x, y), and what it costs to merge two. In these terms
// (p_i + p_j) JS is a difference of sums of m log m, of which only one depends on the pair.
class Clusters {
 public:
  Clusters(const double* joint, Index rows, Index columns, double beta)
      : columns_(columns),
        width_(padded(columns)),
        beta_(beta),
        exact_(joint, joint + rows * columns),
        rounded_(rows * width_),
        totals_(rows) {
    for (Index i = 0; i < rows; ++i) summarise(i);
  }

  // Never above the true cost, and within the rounding of float32 of it.
  double lower_bound(Index i, Index j) const {
    const double sum = simd::sum_m_log_m(&rounded_[i * width_], &rounded_[j * width_], width_);
    const double slack = 1e-5 * (std::abs(sum) + totals_[i].mass + totals_[j].mass);
    return totals_[i].sum + totals_[j].sum - sum + (1 - 1 / beta_) * compression(i, j) - slack;
  }

  double cost(Index i, Index j) const { return loss(i, j) - compression(i, j) / beta_; }

  double loss(Index i, Index j) const {
    double sum = 0;
    for (Index y = 0; y < columns_; ++y)
      sum += x_log_x(exact_[i * columns_ + y] + exact_[j * columns_ + y]);
    return totals_[i].sum + totals_[j].sum - sum + compression(i, j);
  }

  void merge(Index kept, Index absorbed) {
    for (Index y = 0; y < columns_; ++y)
      exact_[kept * columns_ + y] += exact_[absorbed * columns_ + y];
    summarise(kept);
  }

 private:
  struct Totals {
    double mass, mass_log_mass, sum;  // sum is of m log m over the row
  };

  // (p_i + p_j) H(pi): what I(C, X) loses.
  double compression(Index i, Index j) const {
    const Totals &a = totals_[i], &b = totals_[j];
    return x_log_x(a.mass + b.mass) - a.mass_log_mass - b.mass_log_mass;
  }

  void summarise(Index i) {
    double mass = 0, sum = 0;
    for (Index y = 0; y < columns_; ++y) {
      const double m = exact_[i * columns_ + y];
      mass += m;
      sum += x_log_x(m);
      rounded_[i * width_ + y] = m < 1e-30 ? 0.f : static_cast<float>(m);  // denormals are slow
    }
    totals_[i] = {mass, x_log_x(mass), sum};
  }

  Index columns_, width_;
  double beta_;
  std::vector<double> exact_;
  Aligned<float> rounded_;
  std::vector<Totals> totals_;
};

}  // namespace

void nearest_means(const float* points, Index count, const float* means, Index mean_count,
                   Index dimensions, std::int32_t* out, Workers workers) {
  constexpr Index kBlock = 12;  // its scores stay in L1
  std::vector<float> bias(mean_count);
  for (Index i = 0; i < mean_count * dimensions; ++i)
    bias[i / dimensions] -= means[i] * means[i] / 2;
  const Affine closeness(means, bias.data(), mean_count, dimensions);
  const Index width = padded(mean_count);
  Aligned<float> scores(kBlock * width, -std::numeric_limits<float>::infinity());
  for (Index first = 0; first < count; first += kBlock) {
    if (first % (kBlock << 6) == 0) workers.poll();
    const Index rows = std::min(kBlock, count - first);
    simd::Product product = closeness.product(points + first * dimensions, rows, scores.data());
    product.out_stride = width;
    simd::multiply(product);
    simd::largest_columns(scores.data(), rows, width, out + first);
  }
}

// The queue holds, for each cluster, a lower bound on its cheapest merge with a later one. Costs
// start as float32 bounds and are made exact only at the head of the queue, so the merges are
// those of float64 at the price of float32.
std::vector<Merge> merges(const double* joint, Index rows, Index columns, double beta,
                          Workers workers) {
  Clusters clusters(joint, rows, columns, beta);
  std::vector<double> costs(rows * rows, kInfinity), bounds(rows, -kInfinity);
  std::vector<bool> exact(rows * rows), alive(rows, true);
  using Entry = std::pair<double, Index>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto enqueue = [&](Index i, double bound) { queue.emplace(bounds[i] = bound, i); };
  const auto estimate = [&](Index i, Index j) {
    exact[i * rows + j] = false;
    costs[i * rows + j] = clusters.lower_bound(i, j);
    if (costs[i * rows + j] < bounds[i]) enqueue(i, costs[i * rows + j]);
  };

  for (Index i = 0; i + 1 < rows; ++i) {
    workers.poll();
    for (Index j = i + 1; j < rows; ++j) estimate(i, j);
    enqueue(i, -kInfinity);
  }

  std::vector<Merge> done;
  while (std::ssize(done) + 1 < rows) {
    workers.poll();
    const auto [bound, i] = queue.top();
    queue.pop();
    if (!alive[i] || bound != bounds[i]) continue;
    double* row = &costs[i * rows];
    const Index j = std::min_element(row + i + 1, row + rows) - row;
    if (row[j] > bound) {
      enqueue(i, row[j]);
      continue;
    }
    enqueue(i, bound);
    if (!exact[i * rows + j]) {
      exact[i * rows + j] = true;
      row[j] = clusters.cost(i, j);
      continue;
    }
    done.push_back({i, j, clusters.loss(i, j)});
    clusters.merge(i, j);
    alive[j] = false;
    for (Index k = 0; k < j; ++k) costs[k * rows + j] = kInfinity;
    for (Index k = 0; k < rows; ++k)
      if (alive[k] && k != i) estimate(std::min(i, k), std::max(i, k));
  }
  return done;
}

// Running sums stand in for the chain of `shortest` states that each speaker has in the HMM, so
// time does not depend on its length, nor memory on frames times speakers.
void cheapest_path(std::span<const FrameCosts> costs, Index frames, Index speakers, Index shortest,
                   double change, std::int32_t* out, Workers workers) {
  struct Turn {
    double cost;
    std::int32_t start, speaker;
  };
  std::vector<Turn> last(frames + 1, {kInfinity, 0, 0});  // of the best path that ends here
  last[0].cost = 0;
  // A speaker's best open turn, with its cost less that speaker's running sum.
  std::vector<Turn> open(speakers, {kInfinity, 0, 0});
  std::vector<double> sums(speakers), history(shortest * speakers);
  for (Index end = 1, slot = 0; end <= frames; ++end) {
    if (end % 4096 == 0) workers.poll();
    std::copy(sums.begin(), sums.end(), &history[slot * speakers]);
    if (++slot == shortest) slot = 0;
    for (const auto& [rows, table] : costs)
      for (Index k = 0; k < speakers; ++k) sums[k] += table[rows[end - 1] * speakers + k];
    const Index start = end - shortest;
    if (start < 0) continue;
    Turn best = last[end];
    for (Index k = 0; k < speakers; ++k) {
      const double entered = last[start].cost + change - history[slot * speakers + k];
      if (entered < open[k].cost)
        open[k] = {entered, static_cast<std::int32_t>(start), static_cast<std::int32_t>(k)};
      if (open[k].cost + sums[k] < best.cost)
        best = {open[k].cost + sums[k], open[k].start, open[k].speaker};
    }
    last[end] = best;
  }
  for (Index end = frames; end > 0; end = last[end].start)
    std::fill(out + last[end].start, out + end, last[end].speaker);
}

}  // namespace pydiar::bottleneck

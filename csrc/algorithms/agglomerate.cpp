// Each cluster keeps a shortlist of neighbours, and a bound below which no cluster that is off the
// list can cost. Both linkages are reducible: a union is never nearer than the nearer of its parts.
// So the bound stays true as others merge, and a union inherits its parts' lists and bounds. Only
// when a cluster's best candidate is above its bound must it search again, and that can wait until
// the tree has grown up to the bound. By then many are waiting, and they search together, as one
// blocked product.
//
// The graph path differs in two ways: the first lists come from some of the pairs, and a cluster
// searches again only in its own region of the graph.
#include "algorithms/agglomerate.hpp"

#include <bit>
#include <queue>
#include <utility>

#include "algorithms/disjoint_sets.hpp"
#include "algorithms/neighbours.hpp"

namespace pydiar::linkage {
namespace {

// Longer lists save searches, which are dearer the more clusters there are. In the graph they also
// make up for the pairs that were missed.
Index list_length(std::size_t clusters, bool graph) {
  constexpr Index kLongest = 12;
  return graph ? kLongest : std::clamp<Index>(Index(std::bit_width(clusters)) - 5, 4, kLongest);
}

bool holds(std::span<const Candidate> list, Id id) {
  return std::ranges::find(list, id, &Candidate::id) != list.end();
}

class Agglomeration {
 public:
  Agglomeration(Centroids& centroids, double highest, bool graph, Workers& workers)
      : centroids_(centroids),
        workers_(workers),
        ceiling_(std::nextafter(highest * centroids.cost_scale(), INFINITY)),
        lists_(centroids.size(), list_length(centroids.size(), graph), ceiling_),
        neighbours_(centroids, lists_, workers),
        clusters_(centroids.size()),
        sets_(centroids.size()),
        tree_(centroids.size()) {}

  Index remaining() const { return centroids_.size() - tree_.merges(); }
  Dendrogram tree() && { return std::move(tree_); }

  // Many copies of one vector would fill each other's lists with the same few, and search anew
  // after every few merges.
  void merge_copies() {
    Id kept = -1;
    for (const Id id : centroids_.copies_together()) {
      const double cost =
          kept >= 0 && centroids_.are_copies(kept, id) ? centroids_.cost(kept, id) : INFINITY;
      if (cost < ceiling_) {
        sets_.join(kept, id);
        centroids_.merge(kept, id);
        tree_.add(kept, id, cost / centroids_.cost_scale());
      } else {
        kept = id;
      }
    }
  }

  void finish_exactly() {
    const std::vector<Id> ids = begin_pass();
    neighbours_.compare_all(ids);
    regions_ = {Region{ids, {}}};
    merge_down_to(1);
  }

  void follow_graph(Index target) {
    const std::vector<Id> ids = begin_pass();
    neighbours_.compare_likely(ids);
    draw_regions(ids);
    merge_down_to(target);
  }

 private:
  struct Later {
    bool operator()(const Candidate& a, const Candidate& b) const { return b < a; }
  };
  using Queue = std::priority_queue<Candidate, std::vector<Candidate>, Later>;

  struct Cluster {
    double bound = INFINITY;
    double key = NAN;  // its position in a queue; an entry with any other key is out of date
    Id region = 0;
    bool crowded = false;  // its neighbours are too alike for the sketches to rank
    bool held = false;
  };

  struct Region {
    std::vector<Id> members;
    Queue waiting;
  };

  // Clusters of one region that search together.
  struct Batch {
    Id region;
    std::vector<Id> ids;
    std::vector<std::pair<Id, Id>> outside;  // each with the candidates it had in other regions
    std::vector<double> best;                // each one's least cost afterwards
  };

  // Returns the living clusters.
  std::vector<Id> begin_pass() {
    std::vector<Id> ids = all_ids(centroids_.size());
    drop_absorbed(ids);
    for (const Id id : ids) lists_.clear(id), clusters_[id] = {};
    ready_ = waiting_ = {};
    regions_.clear(), stalled_.clear(), held_.clear();
    return ids;
  }

  void drop_absorbed(std::vector<Id>& ids) const {
    std::erase_if(ids, [&](Id id) { return !sets_.is_root(id); });
  }

  // Joins each cluster to its best candidate, then to its second, and so on, while there is room.
  void draw_regions(Ids ids) {
    const Index room = 8 * std::sqrt(ids.size());
    DisjointSets parts(centroids_.size());
    std::vector<Id> sizes(centroids_.size(), 1), numbers(centroids_.size(), -1);
    for (Index rank = 0; rank < lists_.length(); ++rank)
      for (const Id id : ids) {
        if (rank >= std::ssize(lists_[id])) continue;
        const Id a = parts.find(lists_[id][rank].id), b = parts.find(id);
        if (a != b && sizes[a] + sizes[b] <= room) parts.join(a, b), sizes[a] += sizes[b];
      }
    for (const Id id : ids) {
      if (lists_[id].empty()) continue;
      Id& number = numbers[parts.find(id)];
      if (number < 0) number = regions_.size(), regions_.emplace_back();
      regions_[number].members.push_back(id);
      clusters_[id].region = number;
    }
  }

  void merge_down_to(Index target) {
    // The lists hold lower bounds, which will do as keys until they reach the front.
    for (const Region& region : regions_)
      for (const Id id : region.members) {
        clusters_[id].bound = lists_.bound(id);
        enqueue(id, first_cost(id));
      }
    const std::size_t most_stalled = std::clamp<std::size_t>(regions_.size() / 8, 1, 8);
    for (Index step = 0; remaining() > target; ++step) {
      if (step % 64 == 0) workers_.poll();
      const bool idle = ready_.empty() && waiting_.empty();
      if (idle && stalled_.empty()) break;
      if (idle || stalled_.size() == most_stalled) {
        search_again();
      } else if (ready_.empty() || front(waiting_) < front(ready_)) {
        if (const Id id = take(waiting_); id >= 0) stall(id);
      } else if (const Id id = take(ready_); id >= 0) {
        merge_if_due(id);
      }
    }
  }

  void merge_if_due(Id id) {
    const Candidate best = best_candidate(id);
    if (best.cost >= ceiling_ ||
        best.cost > std::min({clusters_[id].bound, front(ready_), front(waiting_)}))
      enqueue(id, best.cost);
    else if (is_stalled(id) || is_stalled(best.id) || clusters_[best.id].held)
      hold(id);
    else
      merge(id, best.id, best.cost);
  }

  // A region in which a cluster must search merges nothing until it has. The others go on, until
  // there are searches enough for all the threads.
  void stall(Id id) {
    if (!is_stalled(id)) stalled_.push_back(clusters_[id].region);
    hold(id);
  }

  void hold(Id id) { held_.push_back(id), clusters_[id].held = true; }

  bool is_stalled(Id id) const { return std::ranges::count(stalled_, clusters_[id].region); }

  double first_cost(Id id) { return lists_[id].empty() ? INFINITY : lists_[id][0].cost; }
  static double front(const Queue& queue) { return queue.empty() ? INFINITY : queue.top().cost; }

  void enqueue(Id id, double best) {
    Cluster& cluster = clusters_[id];
    cluster.key = std::min(best, cluster.bound);
    if (cluster.key >= ceiling_) return;
    if (best <= cluster.bound) return ready_.push({best, id});
    waiting_.push({cluster.key, id});
    regions_[cluster.region].waiting.push({cluster.key, id});
  }

  // Takes the front of a queue. Returns -1 if that was out of date.
  Id take(Queue& queue) {
    const auto [key, id] = queue.top();
    queue.pop();
    if (!sets_.is_root(id) || clusters_[id].key != key) return -1;
    clusters_[id].key = NAN;
    return id;
  }

  // Renames the candidates that have merged, and prices exactly those that might be the best.
  Candidate best_candidate(Id id) {
    const std::span<Candidate> list = lists_[id];
    Candidate best{INFINITY, -1};
    Index size = 0;
    for (Candidate candidate : list) {
      candidate.id = sets_.find(candidate.id);
      if (candidate.id == id || holds(list.first(size), candidate.id)) continue;
      if (candidate.cost < best.cost) {
        candidate.cost = centroids_.cost(id, candidate.id);
        best = std::min(best, candidate);
      }
      list[size++] = candidate;
    }
    std::sort(list.begin(), list.begin() + size);
    lists_.truncate(id, size);
    return best;
  }

  void merge(Id kept, Id absorbed, double cost) {
    // No pair is cheaper than the one that merges, so that cost is a bound too.
    const double bound = centroids_.union_bound(kept, clusters_[kept].bound, absorbed,
                                                std::max(clusters_[absorbed].bound, cost), cost);
    sets_.join(kept, absorbed);
    note_candidates({kept, absorbed});
    for (const auto [_, id] : noted_) centroids_.prefetch(id);
    centroids_.merge(kept, absorbed);
    tree_.add(kept, absorbed, cost / centroids_.cost_scale());

    lists_.clear(kept);
    for (const auto [_, id] : noted_) lists_.offer(kept, {centroids_.cost(kept, id), id});
    clusters_[kept].bound = std::min(bound, lists_.bound(kept));
    clusters_[kept].crowded = false;
    enqueue(kept, first_cost(kept));
  }

  // Notes the living clusters that the lists of `parts`, which are one cluster now, stand for.
  void note_candidates(std::initializer_list<Id> parts) {
    noted_.clear();
    const Id owner = *parts.begin();
    for (const Id part : parts)
      for (const Candidate& candidate : lists_[part])
        if (const Id id = sets_.find(candidate.id); id != owner && !holds(noted_, id))
          noted_.push_back({0, id});
  }

  // One region's rows are shared among the threads; several regions go one to a thread.
  void search_again() {
    for (const Id id : std::exchange(held_, {})) {
      clusters_[id].held = false;
      enqueue(id, first_cost(id));
    }
    std::vector<Batch> batches;
    for (const Id region : std::exchange(stalled_, {})) batches.push_back(next_batch(region));
    Workers alone(1);
    workers_.for_each(batches.size(),
                      [&](Index i) { search(batches[i], batches.size() > 1 ? alone : workers_); });
    for (const Batch& batch : batches)
      for (std::size_t i = 0; i < batch.ids.size(); ++i) enqueue(batch.ids[i], batch.best[i]);
  }

  // Takes those of a region whose turn comes next, and empties their lists.
  Batch next_batch(Id number) {
    Region& region = regions_[number];
    drop_absorbed(region.members);
    // The later a cluster searches, the longer its list lasts, so a batch is no larger than pays.
    const Index most = std::clamp<Index>(region.members.size() / 16384 * 32, 32, Columns::kMost);
    Batch batch;
    batch.region = number;
    while (!region.waiting.empty() && std::ssize(batch.ids) < most)
      if (const Id id = take(region.waiting); id >= 0) batch.ids.push_back(id);
    for (const Id id : batch.ids) {
      note_candidates({id});
      lists_.clear(id);
      for (const auto [_, other] : noted_)
        if (clusters_[other].region != number) batch.outside.emplace_back(id, other);
    }
    return batch;
  }

  // Changes only what belongs to the batch's own clusters.
  void search(Batch& batch, Workers& workers) {
    for (const auto& [id, other] : batch.outside)
      lists_.offer(id, {centroids_.cost(id, other), other});
    std::vector<char> crowded;
    for (const Id id : batch.ids) crowded.push_back(clusters_[id].crowded);
    neighbours_.search(batch.ids, crowded, regions_[batch.region].members, workers);
    for (const Id id : batch.ids) {
      Cluster& cluster = clusters_[id];
      cluster.bound = lists_.bound(id);
      batch.best.push_back(best_candidate(id).cost);
      cluster.crowded |= batch.best.back() > cluster.bound;
    }
  }

  Centroids& centroids_;
  Workers& workers_;
  double ceiling_;  // the least cost that is too high
  Shortlists lists_;
  NeighbourSearch neighbours_;
  std::vector<Cluster> clusters_;
  DisjointSets sets_;
  std::vector<Region> regions_;
  Queue ready_, waiting_;    // by their best candidate's cost, and by their bound
  std::vector<Id> stalled_;  // regions
  std::vector<Id> held_;     // out of the queues until those regions have searched
  std::vector<Candidate> noted_;
  Dendrogram tree_;
};

}  // namespace

Dendrogram agglomerate(Centroids& centroids, double highest, Index exact_up_to, Workers& workers) {
  Agglomeration agglomeration(centroids, highest, centroids.size() > exact_up_to, workers);
  agglomeration.merge_copies();
  bool stalled = false;
  while (!stalled && agglomeration.remaining() > exact_up_to) {
    // Each new graph finds pairs that the last one missed, and neighbours for the new unions.
    const Index before = agglomeration.remaining();
    agglomeration.follow_graph(before / 3);
    stalled = before - agglomeration.remaining() <= before / 200;
  }
  if (!stalled) agglomeration.finish_exactly();
  return std::move(agglomeration).tree();
}

}  // namespace pydiar::linkage

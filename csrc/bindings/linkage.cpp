#include <string>

#include "algorithms/agglomerate.hpp"
#include "algorithms/lance_williams.hpp"
#include "algorithms/merge_products.hpp"
#include "bindings/common.hpp"

namespace pydiar::bindings {
namespace {

using namespace linkage;

std::span<const double> checked_weights(const Array<double>& weights) {
  require(weights.ndim() == 1 && weights.size() > 0 && weights.size() < 1 << 30,
          "there must be from 1 to 2^30 weights");
  const std::span<const double> values(weights.data(), weights.size());
  require(std::ranges::all_of(values, [](double w) { return w >= 1e-12 && w <= 1e12; }),
          "sizes must lie between 1e-12 and 1e12");
  return values;
}

void check_vectors(const py::array& vectors, Index count) {
  require(vectors.ndim() == 2 && vectors.shape(0) == count && vectors.shape(1) > 0,
          "there must be one vector for each weight");
}

// Calls link(values, workers) without the GIL, on float32 as it is and on the rest as float64.
template <class Link>
Array<double> run(const py::array& input, Index jobs, const Link& link) {
  const auto run_on = [&](const auto& array) {
    py::gil_scoped_release release;
    Workers workers(jobs, check_interrupt);
    return link(array.data(), workers);
  };
  const Dendrogram tree = py::isinstance<py::array_t<float>>(input) ? run_on(Array<float>(input))
                                                                    : run_on(Array<double>(input));
  Array<double> matrix({tree.merges(), Index{4}});
  tree.write(matrix.mutable_data());
  return matrix;
}

Array<double> link_distances(const py::array& input, const Array<double>& weight_array,
                             const std::string& rule) {
  const auto weights = checked_weights(weight_array);
  const Index count = weights.size();
  require(rule == "average" || rule == "ward" || rule == "ward_squared", "unknown update rule");
  const Update update = rule == "average" ? Update::average
                        : rule == "ward"  ? Update::ward
                                          : Update::ward_squared;
  const bool condensed = input.ndim() == 1;
  if (condensed)
    require(input.size() == count * (count - 1) / 2, "there must be one distance for each pair");
  else
    check_vectors(input, count);
  const Index dimensions = condensed ? 0 : input.shape(1);
  return run(input, 1, [&](const auto* values, Workers& workers) {
    return lance_williams(
        condensed ? condensed_distances(values, count)
                  : euclidean_distances({values, values + count * dimensions}, dimensions),
        weights, update, workers);
  });
}

Array<double> link_centroids(const py::array& vectors, const Array<double>& weight_array, bool ward,
                             bool unit, double highest, const Array<std::int64_t>& cannot_link,
                             Index exact_up_to, Index jobs) {
  const auto weights = checked_weights(weight_array);
  const Index count = weights.size();
  check_vectors(vectors, count);
  require(!std::isnan(highest), "the threshold is NaN");
  require(exact_up_to >= (ward ? count : 1), "Ward's method has no graph path");
  require(cannot_link.ndim() == 2 && cannot_link.shape(1) == 2,
          "cannot_link must have two columns");
  const std::vector<std::int64_t> pairs(cannot_link.data(),
                                        cannot_link.data() + cannot_link.size());
  for (std::size_t i = 0; i < pairs.size(); ++i)
    require(pairs[i] >= 0 && pairs[i] < count && pairs[i] != pairs[i ^ 1],
            "each row of cannot_link must name two different vectors");
  const Index dimensions = vectors.shape(1);
  return run(vectors, jobs, [&](const auto* values, Workers& workers) {
    Centroids centroids(values, weights, dimensions, unit, ward ? Cost::ward : Cost::inner_product,
                        workers);
    for (std::size_t i = 0; i < pairs.size(); i += 2)
      centroids.add_cannot_link(pairs[i], pairs[i + 1]);
    return agglomerate(centroids, highest, exact_up_to, workers);
  });
}

Array<double> merge_products(const Array<float>& vectors, const Array<std::int64_t>& children) {
  require(vectors.ndim() == 2 && children.ndim() == 2 && children.shape(1) == 2,
          "vectors must be leaves x dimensions, and children merges x 2");
  const Index leaves = vectors.shape(0), merges = children.shape(0);
  for (Index i = 0; i < 2 * merges; ++i)
    require(0 <= children.data()[i] && children.data()[i] < leaves + i / 2,
            "each merge must join two earlier nodes");
  Array<double> out({merges, Index{3}});
  double* values = out.mutable_data();
  {
    py::gil_scoped_release release;
    linkage::merge_products(vectors.data(), leaves, vectors.shape(1), children.data(), merges,
                            values);
  }
  return out;
}

const Topic topic([](py::module_& module) {
  module.def("merge_products", &merge_products, "vectors"_a, "children"_a);
  module.def("link_distances", link_distances, "distances"_a, "weights"_a, "rule"_a);
  module.def("link_centroids", link_centroids, "vectors"_a, "weights"_a, "ward"_a, "unit"_a,
             "highest"_a, "cannot_link"_a, "exact_up_to"_a, "jobs"_a);
});

}  // namespace
}  // namespace pydiar::bindings

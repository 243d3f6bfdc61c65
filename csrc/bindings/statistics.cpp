#include <algorithm>

#include "algorithms/cholesky.hpp"
#include "algorithms/dense.hpp"
#include "algorithms/hotelling.hpp"
#include "algorithms/mixture.hpp"
#include "algorithms/pair_tiles.hpp"
#include "bindings/common.hpp"
#include "simd/mixture.hpp"

namespace pydiar::bindings {
namespace {

Affine scorer_of(const Array<float>& frames, const Array<float>& origin,
                 const Array<float>& weights, const Array<float>& bias) {
  require(frames.ndim() == 2 && frames.shape(1) > 0, "frames must be frames x dimensions");
  const Index dimensions = frames.shape(1), components = bias.size();
  require(components > 0 && components <= simd::kMostComponents, "needs 1 to 32768 components");
  require(origin.size() == dimensions && weights.ndim() == 2 && weights.shape(0) == components &&
              weights.shape(1) == 2 * dimensions,
          "the frames and the mixture differ in dimension");
  return Affine(weights.data(), bias.data(), components, 2 * dimensions);
}

py::tuple moments_of(Array<float> frames, Array<float> origin, Array<float> weights,
                     Array<float> bias, Index width) {
  const Affine scorer = scorer_of(frames, origin, weights, bias);
  const Index count = frames.shape(0), components = scorer.outputs();
  require(width >= 0 && width <= 1 + scorer.inputs(), "width must be 0 to 1 + 2 x dimensions");
  Array<double> moments({components, width});
  Array<float> log_likelihoods(count);
  {
    py::gil_scoped_release release;
    std::fill_n(moments.mutable_data(), moments.size(), 0.);
    Workers workers(1, check_interrupt);
    mixture_moments(scorer, origin.data(), frames.data(), count, width, moments.mutable_data(),
                    log_likelihoods.mutable_data(), workers);
  }
  return py::make_tuple(moments, log_likelihoods);
}

Array<float> inverse_cholesky(Array<float> matrix) {
  require(matrix.ndim() == 2 && matrix.shape(0) == matrix.shape(1), "the matrix must be square");
  Array<float> inverse({matrix.shape(0), matrix.shape(1)});
  {
    py::gil_scoped_release release;
    std::copy_n(matrix.data(), matrix.size(), inverse.mutable_data());
    invert_cholesky(inverse.mutable_data(), matrix.shape(0));
  }
  return inverse;
}

const Blas& routines_in(const py::capsule& capsule) {
  require(PyCapsule_IsValid(capsule.ptr(), kBlasCapsule), "blas must be pydiar._blas.routines");
  return *capsule.get_pointer<Blas>();
}

Array<double> inverses_of(Array<float> matrices, py::capsule blas) {
  require(matrices.ndim() == 3 && matrices.shape(1) == matrices.shape(2) && matrices.shape(1) > 0,
          "matrices must be a stack of squares");
  const Blas& routines = routines_in(blas);
  const Index count = matrices.shape(0), size = matrices.shape(1);
  Array<double> inverses({count, size, size});
  {
    py::gil_scoped_release release;
    Workers(1, check_interrupt).for_each(count, [&](Index i) {
      invert_positive(routines, matrices.data(i), size, inverses.mutable_data(i));
    });
  }
  return inverses;
}

Array<double> products_of(Array<double> left, Array<double> right, py::capsule blas, Index jobs) {
  require(left.ndim() == 2 && right.ndim() == 2 && left.shape(0) == right.shape(0) &&
              left.shape(1) == right.shape(1) && left.shape(1) > 0 && left.shape(1) <= INT32_MAX,
          "left and right must be matrices of one shape");
  const Blas& routines = routines_in(blas);
  Array<double> products(pairs_among(left.shape(0)));
  {
    py::gil_scoped_release release;
    Workers workers(jobs, check_interrupt);
    mutual_products(routines, left.data(), right.data(), left.shape(0), left.shape(1),
                    products.mutable_data(), workers);
  }
  return products;
}

std::pair<Array<float>, float> covariance_and_floor(py::handle item) {
  try {
    return item.cast<std::pair<Array<float>, float>>();
  } catch (const py::cast_error&) {
    throw py::type_error("each covariance must be a pair of a matrix and a floor");
  }
}

Array<double> hotelling_of(Array<float> means, Array<double> sizes, py::iterable covariances,
                           Index jobs) {
  require(means.ndim() == 2 && means.shape(1) > 0 && sizes.size() == means.shape(0),
          "means must have a row for each size");
  const Index count = means.shape(0), rank = means.shape(1);
  std::vector<Sample> samples;
  for (const py::handle item : covariances) {
    const auto [covariance, floor] = covariance_and_floor(item);
    const Index i = std::ssize(samples);
    require(i < count && covariance.ndim() == 2 && covariance.shape(0) == rank &&
                covariance.shape(1) == rank && sizes.data()[i] > 1,
            "each mean must have one square covariance and a size above 1");
    require(floor > 0, "a floor must be positive");
    samples.emplace_back(means.data(i), covariance.data(), sizes.data()[i], floor, rank);
  }
  require(std::ssize(samples) == count, "each mean must have a covariance");
  Array<double> distances(pairs_among(count));
  {
    py::gil_scoped_release release;
    Workers workers(jobs, check_interrupt);
    hotelling_distances(samples, distances.mutable_data(), workers);
  }
  return distances;
}

const Topic topic([](py::module_& module) {
  module.def("mixture_moments", &moments_of, "frames"_a, "origin"_a, "weights"_a, "bias"_a,
             "width"_a);
  module.def("inverse_cholesky", &inverse_cholesky, "matrix"_a);
  module.def("positive_inverses", &inverses_of, "matrices"_a, "blas"_a);
  module.def("mutual_products", &products_of, "left"_a, "right"_a, "blas"_a, "jobs"_a);
  module.def("hotelling", &hotelling_of, "means"_a, "sizes"_a, "covariances"_a, "jobs"_a);
});

}  // namespace
}  // namespace pydiar::bindings

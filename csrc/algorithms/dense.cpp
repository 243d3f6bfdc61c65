#include "algorithms/dense.hpp"

#include <stdexcept>

#include "algorithms/pair_tiles.hpp"

namespace pydiar {

void invert_positive(const Blas& blas, const float* matrix, Index size, double* inverse) {
  std::copy_n(matrix, size * size, inverse);
  char lower = 'L';
  int n = size, failure = 0;
  blas.dpotrf(&lower, &n, inverse, &n, &failure);
  if (!failure) blas.dpotri(&lower, &n, inverse, &n, &failure);
  if (failure) throw std::domain_error("a matrix is not positive definite");
  for (Index row = 1; row < size; ++row)
    for (Index column = 0; column < row; ++column)
      inverse[row * size + column] = inverse[column * size + row];
}

void mutual_products(const Blas& blas, const double* left, const double* right, Index count,
                     Index width, double* products, Workers& workers) {
  constexpr Index kSide = 192;
  for_pair_tiles(count, kSide, workers, [&](const PairTile& tile) {
    int rows = tile.end_i - tile.first_i, columns = tile.end_j - tile.first_j, depth = width;
    std::vector<double> sums(rows * columns);
    const auto add_half = [&](const double* of_i, const double* of_j) {
      char transposed = 'T', plain = 'N';
      double half = 0.5, one = 1;
      blas.dgemm(&transposed, &plain, &columns, &rows, &depth, &half,
                 const_cast<double*>(of_j + tile.first_j * width), &depth,
                 const_cast<double*>(of_i + tile.first_i * width), &depth, &one, sums.data(),
                 &columns);
    };
    add_half(left, right);
    add_half(right, left);
    tile.for_each([&](Index i, Index j, Index position) {
      products[position] = sums[(i - tile.first_i) * columns + j - tile.first_j];
    });
  });
}

}  // namespace pydiar

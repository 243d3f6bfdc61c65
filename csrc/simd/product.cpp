#include "simd/product.hpp"

#include "simd/words.hpp"

namespace pydiar::simd::PYDIAR_ISA {
namespace {

// A tile's sums fill the register file, less the operands.
constexpr int kTileRows = kLanes == 16 ? 12 : 6;
constexpr int kPanel = 2 * kLanes;
constexpr Index kRowsPerBlock = 16 * kTileRows;  // their input stays in L2 across the panels

inline void accumulate(Floats& sum, float value, Floats weights) {
  sum = multiply_add(broadcast(value), weights, sum);
}
inline void accumulate(Ints& sum, std::int32_t word, Ints weights) {
  sum += multiply_halves(word + Ints{}, weights);
}

inline Floats biased(const Product& p, Floats sum, Index column) {
  return sum + load(p.bias + column);
}
inline Floats biased(const WordProduct& p, Ints sum, Index column) {
  return __builtin_convertvector(sum, Floats) * load(p.scales + column) + load(p.bias + column);
}

template <int kRows, class Value>
void tile(const ProductOf<Value>& p, Index row, Index column) {
  decltype(load(p.input)) sums[kRows][2] = {};
  const Value* weights = p.packed + column * p.taps * p.tap_length;
  const Index stride = p.row_stride;
  for (Index tap = 0; tap < p.taps; ++tap) {
    const Value* input = p.input + row * stride + tap * p.tap_stride;
#pragma GCC unroll 2
    for (const Value* end = input + p.tap_length; input != end; ++input, weights += kPanel) {
      const auto left = load(weights), right = load(weights + kLanes);
#pragma GCC unroll 12
      for (int r = 0; r < kRows; ++r) {
        accumulate(sums[r][0], input[r * stride], left);
        accumulate(sums[r][1], input[r * stride], right);
      }
    }
  }

  const Floats floor = broadcast(p.rectify ? 0.f : -__builtin_inff());
  const Index width = p.columns - column;
#pragma GCC unroll 12
  for (int r = 0; r < kRows; ++r) {
    const Floats left = max(floor, biased(p, sums[r][0], column));
    const Floats right = max(floor, biased(p, sums[r][1], column + kLanes));
    float* out = p.out + (row + r) * p.out_stride + column;
    const float* skip = p.residual ? p.residual + (row + r) * p.residual_stride + column : nullptr;
    if (width >= kPanel) {
      store(out, skip ? left + load(skip) : left);
      store(out + kLanes, skip ? right + load(skip + kLanes) : right);
    } else {
      float values[kPanel];
      store(values, left);
      store(values + kLanes, right);
      for (Index c = 0; c < width; ++c) out[c] = skip ? values[c] + skip[c] : values[c];
    }
  }
}

// The rows that are left, in one pass over the weights.
template <int kMostRows, class Value>
void last_tile(const ProductOf<Value>& p, Index row, Index rows, Index column) {
  if (rows == kMostRows) return tile<kMostRows>(p, row, column);
  if constexpr (kMostRows > 1) last_tile<kMostRows - 1>(p, row, rows, column);
}

template <class Value>
void by_tiles(const ProductOf<Value> p) {  // a copy cannot alias the output
  for (Index first = 0; first < p.rows; first += kRowsPerBlock) {
    const Index end = min(first + kRowsPerBlock, p.rows);
    for (Index column = 0; column < p.columns; column += kPanel) {
      Index row = first;
      for (; row + kTileRows <= end; row += kTileRows) tile<kTileRows>(p, row, column);
      last_tile<kTileRows - 1>(p, row, end - row, column);
    }
  }
}

}  // namespace

Index panel_width() { return kPanel; }

void multiply(const Product& product) { by_tiles(product); }

void multiply_words(const WordProduct& product) { by_tiles(product); }

float round_to_words(const float* values, Index rows, Index width, Index offset, Index padded_width,
                     std::int32_t* words) {
  std::int32_t bits = __builtin_bit_cast(std::int32_t, 1e-20f);  // sizes order as their bits do
  for (Index i = 0; i < rows * width; ++i)
    bits = max(bits, __builtin_bit_cast(std::int32_t, values[i]) & 0x7fffffff);
  const float scale = kLargestRounded / __builtin_bit_cast(float, bits);
  using Half [[gnu::may_alias]] = std::int16_t;
  for (Half* row = (Half*)words; rows--; row += padded_width, values += width) {
    for (Index i = 0; i < offset; ++i) row[i] = 0;
    for (Index i = 0; i < width; ++i)  // the sum leaves the nearest integer in the low bits
      row[offset + i] = __builtin_bit_cast(std::int32_t, values[i] * scale + 12582912.f);
    for (Index i = offset + width; i < padded_width; ++i) row[i] = 0;
  }
  return 1 / scale;
}

}  // namespace pydiar::simd::PYDIAR_ISA

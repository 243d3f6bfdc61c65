// Comparisons as bits. Apart from vec.hpp, because the intrinsics are slow to compile.
#pragma once

#include "simd/vec.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace pydiar::simd::PYDIAR_ISA {

// One bit for each lane in which a <= b.
inline unsigned at_most(Floats a, Floats b) {
#if defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif defined(__AVX2__)
  return _mm256_movemask_ps((Floats)(a <= b));
#else
  const Ints bits = (a <= b) & Ints{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

}  // namespace pydiar::simd::PYDIAR_ISA

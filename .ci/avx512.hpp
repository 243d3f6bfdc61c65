// Comes before each AVX-512 kernel when PYDIAR_EMULATE_AVX512 is on. The compiler splits the
// 16-lane vectors by itself, and SIMDe stands in for the intrinsics.
#pragma once

#include <immintrin.h>
#include <simde/x86/avx512/cmp.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/madd.h>

#define __AVX512F__ 1

#undef _mm512_cmp_ps_mask
#define _mm512_cmp_ps_mask simde_mm512_cmp_ps_mask
#define _mm512_fmadd_ps simde_mm512_fmadd_ps
#define _mm512_madd_epi16 simde_mm512_madd_epi16

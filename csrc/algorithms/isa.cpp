#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "simd/dispatch.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace pydiar::simd {
namespace {

#if defined(PYDIAR_EMULATE_AVX512)
Isa widest_supported() { return Isa::avx512; }
#elif defined(__x86_64__)
bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// __builtin_cpu_supports would need a runtime library that clang-cl does not link.
Isa widest_supported() {
  unsigned a, b, c, d;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA))
    return Isa::baseline;
  // The system must also keep the wide registers when it switches threads.
  constexpr unsigned kAvxState = 0x06, kAvx512State = 0xe0;
  unsigned kept;
  __asm__ volatile("xgetbv" : "=a"(kept), "=d"(d) : "c"(0));
  if (!has_all(kept, kAvxState) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
    return Isa::baseline;
  const bool avx512 = has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  return avx512 && has_all(kept, kAvx512State) ? Isa::avx512 : Isa::avx2;
}
#else
Isa widest_supported() { return Isa::baseline; }
#endif

Isa widest_allowed() {
  const char* variable = std::getenv("PYDIAR_ISA");
  const std::string_view name = variable ? variable : "";
  if (name == "baseline") return Isa::baseline;
  if (name == "avx2") return Isa::avx2;
  if (name == "avx512" || name.empty()) return Isa::avx512;
  throw std::invalid_argument("PYDIAR_ISA must be baseline, avx2 or avx512");
}

}  // namespace

Isa active_isa() {
  static const Isa chosen = std::min(widest_supported(), widest_allowed());
  return chosen;
}

}  // namespace pydiar::simd

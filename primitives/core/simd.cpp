#include "primitives/core/simd.hpp"

#include <cstdlib>

namespace mrirecon::simd {
namespace {

int detect_lanes() {
#ifdef __x86_64__
  const char* setting = std::getenv("MRIRECON_LANES");
  const long allowed = setting == nullptr ? 16 : std::strtol(setting, nullptr, 10);
  if (allowed >= 16 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return 16;
  if (allowed >= 8 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 8;
#endif
  return 4;
}

}  // namespace

int widest_lanes() {
  static const int lanes = detect_lanes();
  return lanes;
}

}  // namespace mrirecon::simd

// This asks for two twins that the CUDA module lacks, to show that `check` finds such faults. It is never run.

#include "primitives/core/for_each.hpp"
#include "primitives/core/selector.hpp"

namespace mrirecon::test {

struct UnlistedBody {
  void operator()(const Site& /*site*/) const {}
};

struct UnlistedPrimitive : Plan {
  struct Spec {};
};

std::size_t use_unlisted_twins(Device& device) {
  for_each(device, 1, 1, UnlistedBody{});
  return native_variants<UnlistedPrimitive>(device, {}).size();
}

}  // namespace mrirecon::test

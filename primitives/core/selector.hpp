#pragma once

#include <memory>
#include <vector>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

/// The base of every primitive's interface. Building a plan allocates and sorts; executing it only queues work.
/// An interface adds `Spec`, the problem that it is planned for, and `primitive_name`.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;
};

/// One implementation of a primitive on one kind of device.
template <class Primitive>
struct Variant {
  using Spec = typename Primitive::Spec;

  const char* name;
  std::unique_ptr<Primitive> (*make)(Device&, const Spec&);
  /// Null if the variant takes every problem.
  bool (*supports)(const Spec&) = nullptr;
};

template <class Primitive>
using Variants = std::vector<Variant<Primitive>>;

/// A variant's `make`, for a class that is constructed from the device and the problem.
template <class Primitive, class Implementation>
std::unique_ptr<Primitive> construct(Device& device, const typename Primitive::Spec& spec) {
  return std::make_unique<Implementation>(device, spec);
}

/// Plans the first variant that takes the problem, or the forced one. A device's own variants come before the
/// portable ones, which are written once over other primitives.
template <class Primitive>
std::unique_ptr<Primitive> select(Device& device, const typename Primitive::Spec& spec,
                                  const Variants<Primitive>& on_cpu, const Variants<Primitive>& portable = {}) {
  auto candidates =
      device.is_cpu() ? on_cpu : std::any_cast<Variants<Primitive>>(device.catalog()->at(typeid(Primitive)));
  candidates.insert(candidates.end(), portable.begin(), portable.end());
  Choices& choices = device.choices();
  const auto forced = choices.forced.find(Primitive::primitive_name);
  for (const Variant<Primitive>& variant : candidates) {
    if (forced != choices.forced.end() && forced->second != variant.name) continue;
    if (variant.supports != nullptr && !variant.supports(spec)) continue;
    choices.used[Primitive::primitive_name].insert(variant.name);
    return variant.make(device, spec);
  }
  throw Error("no permitted variant of {} on {} takes this problem", Primitive::primitive_name, device.name());
}

}  // namespace mrirecon

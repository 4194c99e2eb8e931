#pragma once

#include <memory>
#include <vector>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

/// The base of every primitive's interface. Building a plan allocates and sorts; executing it only queues work.
/// An interface adds `Spec`, the problem that it is planned for, and `primitive_name`. If its variants compete, the
/// Spec has a `Problem problem() const`.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;
};

/// One implementation of a primitive on one kind of device, with one set of launch parameters.
template <class Primitive>
struct Variant {
  using Spec = typename Primitive::Spec;

  const char* name;
  std::unique_ptr<Primitive> (*make)(Device&, const Spec&);
  /// Whether it can solve a problem, and whether it is a good bet for it on an untuned machine. Null for always.
  bool (*supports)(const Spec&) = nullptr;
  bool (*suits)(const Spec&) = nullptr;
};

template <class Primitive>
using Variants = std::vector<Variant<Primitive>>;

/// A variant's `make`, for a class that is constructed from the device, the problem and its launch parameters.
template <class Primitive, class Implementation, auto... Parameters>
std::unique_ptr<Primitive> construct(Device& device, const typename Primitive::Spec& spec) {
  return std::make_unique<Implementation>(device, spec, Parameters...);
}

template <class Primitive>
Variants<Primitive> native_variants(const Device& device, const Variants<Primitive>& on_cpu) {
  return device.is_cpu() ? on_cpu : std::any_cast<Variants<Primitive>>(device.catalog()->at(needed_twin<Primitive>()));
}

/// Of the variants named, which all solve the problem: the forced one, or else the fastest on the measured problem
/// nearest in size, or else `untuned`.
std::size_t pick_variant(Device& device, const std::string& primitive, const Problem& problem,
                         const std::vector<std::string>& names, std::size_t untuned);

/// Plans a primitive. Untuned, that is the first variant that suits the problem; a device's own come before the
/// portable ones, which are written once over other primitives.
template <class Primitive>
std::unique_ptr<Primitive> select(Device& device, const typename Primitive::Spec& spec,
                                  const Variants<Primitive>& on_cpu, const Variants<Primitive>& portable = {}) {
  Variants<Primitive> able = native_variants(device, on_cpu);
  able.insert(able.end(), portable.begin(), portable.end());
  std::erase_if(able, [&](const auto& variant) { return variant.supports != nullptr && !variant.supports(spec); });
  std::vector<std::string> names(able.size());
  std::size_t untuned = 0;
  for (std::size_t i = able.size(); i-- > 0;) {
    names[i] = able[i].name;
    if (able[i].suits == nullptr || able[i].suits(spec)) untuned = i;
  }
  Problem problem;
  if constexpr (requires { spec.problem(); }) problem = spec.problem();
  return able[pick_variant(device, Primitive::primitive_name, problem, names, untuned)].make(device, spec);
}

}  // namespace mrirecon

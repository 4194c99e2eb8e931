#pragma once

#include <memory>
#include <vector>

#include "primitives/core/device.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/footprint.hpp"

namespace mrirecon {

/// The base of every primitive's interface. Building a plan allocates and sorts; executing it only queues work.
/// An interface adds `Spec`, the problem that it is planned for, and `primitive_name`. If its variants compete, the
/// Spec has a `Problem problem() const`.
class Plan {
 public:
  /// What is known of a plan before it is built. An interface may name a type that adds to the footprint.
  using Outline = Footprint;

  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;
};

/// How a variant is built, and what that will take. `outline` is null for one that allocates nothing worth counting.
template <class Primitive>
struct Maker {
  std::unique_ptr<Primitive> (*make)(Device&, const typename Primitive::Spec&);
  typename Primitive::Outline (*outline)(Device&, const typename Primitive::Spec&) = nullptr;
};

/// One implementation of a primitive on one kind of device, with one set of launch parameters.
template <class Primitive>
struct Variant {
  using Spec = typename Primitive::Spec;

  const char* name;
  Maker<Primitive> maker;
  /// Whether it can solve a problem, and whether it is a good bet for it on an untuned machine. Null for always.
  bool (*supports)(const Spec&) = nullptr;
  bool (*suits)(const Spec&) = nullptr;
};

template <class Primitive>
using Variants = std::vector<Variant<Primitive>>;

template <class Primitive, class Implementation, auto... Parameters>
struct Construction {
  using Spec = typename Primitive::Spec;

  static std::unique_ptr<Primitive> make(Device& device, const Spec& spec) {
    return std::make_unique<Implementation>(device, spec, Parameters...);
  }

  static typename Primitive::Outline outline([[maybe_unused]] Device& device, [[maybe_unused]] const Spec& spec) {
    if constexpr (requires { &Implementation::outline; }) {
      return Implementation::outline(device, spec, Parameters...);
    } else {
      return {};
    }
  }
};

/// The maker of a class that is constructed from the device, the problem and its launch parameters. If the class
/// allocates, it has a static `outline` that takes the same.
template <class Primitive, class Implementation, auto... Parameters>
inline constexpr Maker<Primitive> construct{Construction<Primitive, Implementation, Parameters...>::make,
                                            Construction<Primitive, Implementation, Parameters...>::outline};

template <class Primitive>
Variants<Primitive> native_variants(const Device& device, const Variants<Primitive>& on_cpu) {
  return device.is_cpu() ? on_cpu : std::any_cast<Variants<Primitive>>(device.catalog()->at(needed_twin<Primitive>()));
}

/// Of the variants named, which all solve the problem: the forced one, or else the fastest on the measured problem
/// nearest in size, or else `untuned`.
std::size_t pick_variant(Device& device, const std::string& primitive, const Problem& problem,
                         const std::vector<std::string>& names, std::size_t untuned);

/// Notes for the report that a plan was built from one of the variants named.
void note_variant(Device& device, const std::string& primitive, const std::vector<std::string>& names,
                  std::size_t picked);

template <class Primitive>
struct Selection {
  Maker<Primitive> maker;
  std::vector<std::string> names;
  std::size_t picked;
};

/// Untuned, this is the first variant that suits the problem; a device's own come before the portable ones, which are
/// written once over other primitives.
template <class Primitive>
Selection<Primitive> selection_for(Device& device, const typename Primitive::Spec& spec,
                                   const Variants<Primitive>& on_cpu, const Variants<Primitive>& portable) {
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
  const std::size_t picked = pick_variant(device, Primitive::primitive_name, problem, names, untuned);
  return {able[picked].maker, names, picked};
}

/// Plans a primitive.
template <class Primitive>
std::unique_ptr<Primitive> select(Device& device, const typename Primitive::Spec& spec,
                                  const Variants<Primitive>& on_cpu, const Variants<Primitive>& portable = {}) {
  const Selection<Primitive> selection = selection_for(device, spec, on_cpu, portable);
  note_variant(device, Primitive::primitive_name, selection.names, selection.picked);
  return selection.maker.make(device, spec);
}

/// What `select` would take, by the same variant.
template <class Primitive>
typename Primitive::Outline outline_of(Device& device, const typename Primitive::Spec& spec,
                                       const Variants<Primitive>& on_cpu, const Variants<Primitive>& portable = {}) {
  const auto outline = selection_for(device, spec, on_cpu, portable).maker.outline;
  return outline != nullptr ? outline(device, spec) : typename Primitive::Outline{};
}

}  // namespace mrirecon

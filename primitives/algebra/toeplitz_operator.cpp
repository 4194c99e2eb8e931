#include "primitives/algebra/toeplitz_operator.hpp"

#include <algorithm>
#include <map>

#include "primitives/algebra/node.hpp"

namespace mrirecon {
namespace {

using KernelSets = std::vector<std::shared_ptr<ToeplitzKernels>>;

/// The primitive with its kernels: one set for all items, or one for each.
class LoadedToeplitz final : public Resource {
 public:
  LoadedToeplitz(Device& device, KernelSets sets, Index channels, Index items)
      : kernels(std::move(sets)), device_(device) {
    const ToeplitzKernels& first = *kernels.front();
    spec = {.shape = first.shape,
            .channels = channels,
            .terms = first.terms,
            .batch = items,
            .kernels_per_item = kernels.size() > 1,
            .pairs_at_once = first.pairs_at_once,
            .mixing = first.mixing};
    for (const auto& each : kernels) {
      for (int axis = 0; axis < 3; ++axis) spec.coupling[axis] = std::max(spec.coupling[axis], each->coupling[axis]);
    }
  }

  [[nodiscard]] Footprint footprint() const override {
    const Toeplitz::Outline outline = outline_toeplitz(device_, spec);
    Footprint all = outline.footprint;
    for (const auto& each : kernels) all += each->loading_footprint(outline.grid);
    return all;
  }

  KernelSets kernels;
  Toeplitz::Spec spec;
  std::unique_ptr<Toeplitz> plan;

 private:
  void build() override {
    std::unique_ptr<Toeplitz> made = plan_toeplitz(device_, spec);
    for (Index set = 0; set < std::ssize(kernels); ++set) kernels[set]->load(*made, set * spec.terms);
    plan = std::move(made);
  }

  Device& device_;
};

class ToeplitzNode : public OperatorNode {
 public:
  ToeplitzNode(Device& on, const Axes& axes, std::shared_ptr<LoadedToeplitz> plan, const Complex* channel_maps)
      : OperatorNode(on, axes, axes), loaded(std::move(plan)), maps(channel_maps) {
    for (const auto& each : loaded->kernels)
      resources.insert(resources.end(), each->resources.begin(), each->resources.end());
    if (phases()) resources.push_back(phases());
    resources.push_back(loaded);
  }

  /// The kernels are real, or a Hermitian matrix, so the operator is its own adjoint.
  void apply(const Application& a) const final {
    loaded->plan->apply({maps, phases() ? phases()->data() : nullptr}, a.in, a.out);
  }

  [[nodiscard]] double seconds() const final { return outline_toeplitz(device, loaded->spec).footprint.seconds_each; }
  [[nodiscard]] bool has(Trait trait) const final { return trait == Trait::convolves || phases() != nullptr; }
  [[nodiscard]] const std::shared_ptr<ToeplitzPhases>& phases() const { return loaded->kernels.front()->phases; }

  std::shared_ptr<LoadedToeplitz> loaded;
  const Complex* maps;
};

/// The channels are the plan's items.
class EachChannelNode final : public ToeplitzNode {
 public:
  /// Parts with as many channels share a plan.
  using Plans = std::map<Index, std::shared_ptr<LoadedToeplitz>>;

  EachChannelNode(Device& on, const std::shared_ptr<ToeplitzKernels>& kernels, const NamedAxis& axis,
                  const std::shared_ptr<Plans>& plans)
      : ToeplitzNode(
            on, Axes::of(kernels->shape).with(axis.name, axis.extent),
            plans->emplace(axis.extent, std::make_shared<LoadedToeplitz>(on, KernelSets{kernels}, 1, axis.extent))
                .first->second,
            nullptr),
        channels(axis),
        plans_(plans) {}

  [[nodiscard]] LinearOperator part(std::string_view axis, Index first, Index count) const override {
    if (axis != channels.name) return OperatorNode::part(axis, first, count);
    return make_operator<EachChannelNode>(device, loaded->kernels.front(), NamedAxis{channels.name, count}, plans_);
  }

  NamedAxis channels;

 private:
  std::shared_ptr<Plans> plans_;
};

/// The plan multiplies by the maps, and sums over the channels.
class WithMapsNode final : public ToeplitzNode {
 public:
  using ToeplitzNode::ToeplitzNode;

  [[nodiscard]] std::optional<LinearOperator> side_by_side(std::string_view axis,
                                                           std::span<const LinearOperator> blocks) const override {
    KernelSets kernels;
    for (const LinearOperator& block : blocks) {
      const auto* other = dynamic_cast<const WithMapsNode*>(&block.node());
      if (other == nullptr || other->domain != domain || other->maps != maps || other->phases() != phases() ||
          other->loaded->spec.channels != loaded->spec.channels || other->is_padded() != is_padded())
        return {};
      kernels.push_back(other->loaded->kernels.front());
    }
    if (std::ranges::count(kernels, kernels.front()) == std::ssize(kernels)) kernels.resize(1);
    return make_operator<ToeplitzNode>(
        device, domain.with(axis, std::ssize(blocks)),
        std::make_shared<LoadedToeplitz>(device, kernels, loaded->spec.channels, std::ssize(blocks)), maps);
  }

 private:
  /// A circular kernel means something else on a padded grid.
  [[nodiscard]] Triple<bool> is_padded() const {
    const Triple<Coupling>& coupling = loaded->spec.coupling;
    return {coupling.x == Coupling::padded, coupling.y == Coupling::padded, coupling.z == Coupling::padded};
  }
};

}  // namespace

LinearOperator toeplitz_operator(Device& device, const std::shared_ptr<ToeplitzKernels>& kernels,
                                 const NamedAxis& channels) {
  return make_operator<EachChannelNode>(device, kernels, channels, std::make_shared<EachChannelNode::Plans>());
}

LinearOperator mixed_toeplitz_operator(Device& device, const std::shared_ptr<ToeplitzKernels>& kernels,
                                       const Complex* maps, Index channels, const Axes& volumes) {
  return make_operator<ToeplitzNode>(
      device, volumes,
      std::make_shared<LoadedToeplitz>(device, KernelSets{kernels}, channels, volumes.slowest().extent), maps);
}

std::optional<LinearOperator> fuse_channel_maps(const LinearOperator& middle, const Complex* maps, const Axes& volume) {
  const auto* node = dynamic_cast<const EachChannelNode*>(&middle.node());
  if (node == nullptr) return {};
  return make_operator<WithMapsNode>(
      node->device, volume,
      std::make_shared<LoadedToeplitz>(node->device, node->loaded->kernels, node->channels.extent, 1), maps);
}

}  // namespace mrirecon

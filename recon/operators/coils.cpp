#include "recon/operators/coils.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/channels.hpp"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon {
namespace {

struct MapArray {
  Shape shape;
  const Complex* values;
  Index channels;
  Index sets;

  [[nodiscard]] Axes image_axes() const { return sets > 1 ? Axes::of(shape).with(axis::set, sets) : Axes::of(shape); }
};

/// Takes the channels from `first` on.
class CoilsNode final : public OperatorNode {
 public:
  CoilsNode(Device& on, const MapArray& maps, Index first, Index count)
      : OperatorNode(on, maps.image_axes(), Axes::of(maps.shape).with(axis::coil, count)),
        maps_(maps),
        first_(first),
        count_(count) {}

  void apply(const Application& a) const override {
    const Index size = voxels(maps_.shape);
    if (a.side == Side::adjoint && !a.add) device.zero(a.out, domain.elements() * sizeof(Complex));
    for (Index set = 0; set < maps_.sets; ++set) {
      const Complex* maps = maps_.values + (set * maps_.channels + first_) * size;
      if (a.side == Side::adjoint) {
        add_channels(device, maps, a.in, size, count_, a.out + set * size);
      } else if (a.add || set > 0) {
        for_each(device, size, count_, encoding::ApplyMaps<true>{maps, a.in + set * size, a.out});
      } else {
        for_each(device, size, count_, encoding::ApplyMaps<false>{maps, a.in, a.out});
      }
    }
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    if (along != axis::coil) return OperatorNode::part(along, first, count);
    return make_operator<CoilsNode>(device, maps_, first_ + first, count);
  }

  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    if (middle == nullptr || maps_.sets > 1) return {};
    return fuse_channel_maps(*middle, first_ == 0 ? maps_.values : maps_.values + first_ * voxels(maps_.shape), domain);
  }

 private:
  MapArray maps_;
  Index first_;
  Index count_;
};

}  // namespace

LinearOperator coils(Device& device, const Shape& shape, const Complex* maps, Index channels, Index sets) {
  return make_operator<CoilsNode>(device, MapArray{shape, maps, channels, sets}, 0, channels);
}

}  // namespace mrirecon

#include "recon/operators/slice_sum.hpp"

#include <map>

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/operators/slice_sum_bodies.hpp"

namespace mrirecon {
namespace {

struct ReadoutTransform final : Resource {
  ReadoutTransform(Device& on, Index width, Index lines) : device(on), spec{{width, true}, {lines, false}} {}
  [[nodiscard]] Footprint footprint() const override { return fft_footprint(device, spec); }
  void build() override { fft = plan_fft(device, spec); }

  Device& device;
  Fft::Spec spec;
  std::unique_ptr<Fft> fft;
};

/// What the operators for all parts of the channels share.
struct SliceFactors {
  /// (x, line)
  Shape samples;
  Index slices;
  /// Whether the phases vary along the readout, so that they are applied between two transforms along it.
  bool are_sloped;
  /// [slice][line], or [slice][line][x] if they are sloped.
  std::shared_ptr<Uploaded<Complex>> values;
  /// By the number of channels.
  std::map<Index, std::shared_ptr<ReadoutTransform>> transforms = {};
};

class SliceSumNode final : public OperatorNode {
 public:
  SliceSumNode(Device& on, const std::shared_ptr<SliceFactors>& factors, const Axes& sum)
      : OperatorNode(on, sum.with(axis::slice, factors->slices), sum), factors_(factors) {
    resources = {factors->values};
    if (!factors->are_sloped) return;
    std::shared_ptr<ReadoutTransform>& kept = factors->transforms[channels()];
    if (!kept) kept = std::make_shared<ReadoutTransform>(on, factors->samples.x, factors->samples.y * channels());
    resources.push_back(transform_ = kept);
  }

  void apply(const Application& a) const override {
    if (a.side == Side::forward) {
      transform_ ? add_slices<true>(a) : add_slices<false>(a);
    } else {
      transform_ ? spread<true>(a) : spread<false>(a);
    }
  }

  [[nodiscard]] Index scratch(Side /*side*/, bool /*add*/) const override { return transform_ ? range.elements() : 0; }
  [[nodiscard]] double seconds() const override { return work(transform_ ? 6 : 1, domain.elements()).seconds; }

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    if (along != axis::coil) return OperatorNode::part(along, first, count);
    return make_operator<SliceSumNode>(device, factors_, range.with(axis::coil, count));
  }

 private:
  [[nodiscard]] Index channels() const { return range.extent(axis::coil); }

  [[nodiscard]] const Complex* factors_of(Index slice) const {
    return factors_->values->data() + slice * (transform_ ? voxels(factors_->samples) : factors_->samples.y);
  }

  const Complex* profiles_of(const Complex* samples, Complex* scratch) const {
    if (!transform_) return samples;
    device.copy(scratch, samples, range.elements() * sizeof(Complex));
    transform_->fft->execute(scratch, Direction::inverse);
    return scratch;
  }

  template <bool Sloped>
  void add_slices(const Application& a) const {
    device.zero(a.out, range.elements() * sizeof(Complex));
    for (Index slice = 0; slice < factors_->slices; ++slice) {
      const Complex* own = profiles_of(a.in + slice * range.elements(), a.scratch);
      for_each(device, factors_->samples, channels(), slices::Turn<false, true, Sloped>{factors_of(slice), own, a.out});
    }
    if (Sloped) transform_->fft->execute(a.out, Direction::forward);
  }

  template <bool Sloped>
  void spread(const Application& a) const {
    const Complex* sum = profiles_of(a.in, a.scratch);
    for (Index slice = 0; slice < factors_->slices; ++slice) {
      Complex* own = a.out + slice * range.elements();
      for_each(device, factors_->samples, channels(), slices::Turn<true, false, Sloped>{factors_of(slice), sum, own});
      if (Sloped) transform_->fft->execute(own, Direction::forward);
    }
  }

  std::shared_ptr<SliceFactors> factors_;
  std::shared_ptr<ReadoutTransform> transform_;
};

}  // namespace

LinearOperator slice_sum(Device& device, const Sampling& sampling, const SlicePhases& phases, Index channels) {
  const Shape samples{sampling.shape.x, sampling.size() / sampling.shape.x, 1};
  const bool are_sloped = !phases.ghosts.empty();
  const Index each = are_sloped ? samples.x : 1;
  std::vector<Complex> values(phases.slices() * samples.y * each);
  for (Index row = 0; sampling.outline() == nullptr && row < phases.slices() * samples.y; ++row) {
    const Index line = row % samples.y;
    const LinePhase phase = phases.of(row / samples.y, sampling.ky(line), sampling.runs_backward(line));
    for (Index x = 0; x < each; ++x)
      values[row * each + x] = phasor(phase.at(signed_frequency(x, each))) * (1 / static_cast<float>(each));
  }
  const auto factors = std::make_shared<SliceFactors>(SliceFactors{
      samples, phases.slices(), are_sloped, std::make_shared<Uploaded<Complex>>(device, std::move(values))});
  return make_operator<SliceSumNode>(device, factors, Axes{{axis::sample, sampling.size()}, {axis::coil, channels}});
}

}  // namespace mrirecon

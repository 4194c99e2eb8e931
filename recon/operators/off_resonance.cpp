#include "recon/operators/off_resonance.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/exact_sum/exact_sum.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/field_bodies.hpp"

namespace mrirecon {
namespace {

class FieldKernels final : public ToeplitzKernels {
 public:
  FieldKernels(const std::shared_ptr<Fourier>& transform, const std::shared_ptr<FieldModel>& field)
      : transform_(transform), field_(field) {
    describe_kernels(*this, transform);
    terms = field->toeplitz_terms();
    phases = field->toeplitz_phases();
    resources.push_back(field);
  }

  void load(Toeplitz& plan, Index first) override {
    field_->make_kernels(*transform_, transform_->kernel_maker(plan.grid()),
                         [&](Index term, const float* kernel) { plan.set_kernel(first + term, kernel); });
  }

  [[nodiscard]] Footprint loading_footprint(const Shape& grid) const override {
    return field_->kernels_footprint(*transform_, grid).released();
  }

 private:
  std::shared_ptr<Fourier> transform_;
  std::shared_ptr<FieldModel> field_;
};

class SegmentedNode final : public FourierNode {
 public:
  SegmentedNode(const FourierNode& plain, Index coils, const std::shared_ptr<FieldModel>& field)
      : FourierNode(plain.transform, coils, plain.weighted), field_(field) {
    resources.push_back(field);
  }

  [[nodiscard]] double seconds() const override {
    return static_cast<double>(field_->terms()) * FourierNode::seconds();
  }

 private:
  [[nodiscard]] Index image() const { return voxels(transform->sampling().shape); }
  [[nodiscard]] Index samples() const { return range.extent(axis::sample); }

  void sum(const Application& a, Index count) const override {
    Complex* weights = a.scratch;
    Complex* phases = weights + aligned(samples());
    Complex* term_samples = phases + aligned(image());
    Complex* term_images = term_samples + aligned(count * samples());
    device.zero(a.out, count * (a.side == Side::forward ? samples() : image()) * sizeof(Complex));
    for (Index term = 0; term < field_->terms(); ++term) {
      field_->sample_weights(term, *transform, weights);
      field_->voxel_phases(term, phases);
      if (a.side == Side::forward) {
        for_each(device, image(), count, field::Multiply<false, false>{phases, a.in, term_images});
        transform->forward(term_images, term_samples, count);
        for_each(device, samples(), count, field::Multiply<false, true>{weights, term_samples, a.out});
      } else {
        for_each(device, samples(), count, field::Multiply<true, false>{weights, a.in, term_samples});
        transform->adjoint(term_samples, term_images, count);
        for_each(device, image(), count, field::Multiply<true, true>{phases, term_images, a.out});
      }
    }
  }

  [[nodiscard]] Index sum_scratch(Index count) const override {
    return aligned(samples()) + aligned(image()) + aligned(count * samples()) + count * image();
  }

  [[nodiscard]] LinearOperator with_channels(Index count) const override {
    return make_operator<SegmentedNode>(*this, count, field_);
  }

  [[nodiscard]] std::shared_ptr<ToeplitzKernels> kernels() const override {
    return field_->toeplitz_terms() == 0 ? nullptr : std::make_shared<FieldKernels>(transform, field_);
  }

  std::shared_ptr<FieldModel> field_;
};

struct ExactFieldSums final : Resource {
  ExactFieldSums(std::shared_ptr<Fourier> of, std::shared_ptr<FieldModel> under)
      : transform(std::move(of)), field(std::move(under)) {}

  [[nodiscard]] Footprint footprint() const override {
    const Footprint one =
        exact_sum_footprint(transform->device(), transform->sampling().shape, transform->sampling().size());
    return one + one;
  }

  void build() override {
    const Sampling& sampling = transform->sampling();
    Trajectory points(sampling.size());
    for (Index i = 0; i < sampling.size(); ++i) {
      for (int along = 0; along < 3; ++along)
        points[i][along] = static_cast<float>(sampling.cycles(i)[along] / static_cast<double>(sampling.shape[along]));
    }
    const auto plan = [&](Direction direction) {
      return plan_exact_sum(transform->device(), {sampling.shape, points, direction, field->map(), sampling.times_s});
    };
    forward = plan(Direction::forward);
    adjoint = plan(Direction::inverse);
  }

  std::shared_ptr<Fourier> transform;
  std::shared_ptr<FieldModel> field;
  std::unique_ptr<ExactSum> forward;
  std::unique_ptr<ExactSum> adjoint;
};

class ExactFieldNode final : public FourierNode {
 public:
  ExactFieldNode(const FourierNode& plain, Index coils, const std::shared_ptr<ExactFieldSums>& sums)
      : FourierNode(plain.transform, coils, plain.weighted), sums_(sums) {
    resources.insert(resources.end(), {sums->field, sums});
  }

  [[nodiscard]] double seconds() const override {
    return static_cast<double>(channels) * sums_->footprint().seconds_each;
  }

 private:
  void sum(const Application& a, Index count) const override {
    (a.side == Side::forward ? sums_->forward : sums_->adjoint)->apply(a.in, a.out, count);
  }

  [[nodiscard]] LinearOperator with_channels(Index count) const override {
    return make_operator<ExactFieldNode>(*this, count, sums_);
  }

  [[nodiscard]] std::shared_ptr<ToeplitzKernels> kernels() const override { return nullptr; }

  std::shared_ptr<ExactFieldSums> sums_;
};

/// The plain transform of as many channels as it takes at once, and the same with the field.
std::vector<LinearOperator> with_and_without(const std::shared_ptr<Fourier>& transform,
                                             const std::shared_ptr<FieldModel>& field) {
  const LinearOperator plain = fourier(transform, transform->channels_at_once(), Weighted::no);
  return {plain, with_off_resonance(plain, field)};
}

}  // namespace

LinearOperator with_off_resonance(const LinearOperator& transform, const std::shared_ptr<FieldModel>& field) {
  if (!field) return transform;
  return map_blocks(transform, [&](const LinearOperator& block) {
    const auto& plain = dynamic_cast<const FourierNode&>(block.node());
    if (field->terms() > 0) return make_operator<SegmentedNode>(plain, plain.channels, field);
    return make_operator<ExactFieldNode>(plain, plain.channels,
                                         std::make_shared<ExactFieldSums>(plain.transform, field));
  });
}

LinearOperator coil_gridding(const std::shared_ptr<Fourier>& transform, Index channels,
                             const std::shared_ptr<FieldModel>& field) {
  return in_batches(
      density_compensation(transform, channels) * with_off_resonance(fourier(transform, channels, Weighted::no), field),
      axis::coil, transform->channels_at_once());
}

Frame demodulated(const Frame& frame, const std::shared_ptr<Fourier>& transform,
                  const std::shared_ptr<FieldModel>& field, Device& host) {
  Device& device = transform->device();
  const std::vector<LinearOperator> both = with_and_without(transform, field);
  both[1].prepare_plans();
  Frame result{frame.sampling, frame.channels, Buffer<Complex>(host, frame.channels * frame.size()), frame.noise_gain};
  Buffer<Complex> samples(device, both[0].range().elements());
  Buffer<Complex> weighted(device, samples.size());
  Buffer<Complex> corrected(device, both[0].domain().elements());
  Buffer<Complex> blurred(device, corrected.size());
  for (Index first = 0; first < frame.channels; first += transform->channels_at_once()) {
    const Index count = std::min(transform->channels_at_once(), frame.channels - first);
    const Index size = count * frame.size();
    device.copy(samples.data(), frame.samples.data() + first * frame.size(), size * sizeof(Complex));
    density_compensation(transform, count).forward(samples.data(), weighted.data());
    both[1].part(axis::coil, 0, count).unprepared().adjoint(weighted.data(), corrected.data());
    transform->adjoint(weighted.data(), blurred.data(), count);
    for_each(device, count * voxels(frame.sampling->shape), 1,
             vector::Blend<Complex>{corrected.data(), 1, blurred.data(), -1, corrected.data()});
    transform->forward(corrected.data(), weighted.data(), count);
    for_each(device, size, 1, vector::Blend<Complex>{samples.data(), 1, weighted.data(), 1, samples.data()});
    device.copy(result.samples.data() + first * frame.size(), samples.data(), size * sizeof(Complex));
  }
  return result;
}

Footprint demodulation_footprint(const std::shared_ptr<Fourier>& transform, const std::shared_ptr<FieldModel>& field) {
  const std::vector<LinearOperator> both = with_and_without(transform, field);
  return (both[1].footprint().applied(1) +
          held<Complex>(2 * (both[0].range().elements() + both[0].domain().elements())))
      .released();
}

}  // namespace mrirecon

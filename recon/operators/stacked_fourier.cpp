#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/operators/fourier.hpp"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon {
namespace {

/// A trajectory that repeats one plane's, with its times and weights, in every partition.
struct PlaneStack {
  std::shared_ptr<Sampling> plane;
  /// For each sample: its place in the plane, plus the plane's size times its partition in FFT order.
  std::vector<std::int32_t> places;
};

std::optional<PlaneStack> find_stack(const Sampling& sampling) {
  const Shape& shape = sampling.shape;
  if (sampling.outline() != nullptr || shape.z == 1 || sampling.size() == 0 || sampling.size() % shape.z != 0 ||
      sampling.size() > std::numeric_limits<std::int32_t>::max())
    return std::nullopt;
  const Index size = sampling.size() / shape.z;
  const Trajectory& points = sampling.trajectory();
  PlaneStack stack;
  std::vector<Index> counts(shape.z);
  std::vector<Index> first_at;
  for (Index i = 0; i < sampling.size(); ++i) {
    const double cycles = double{points[i].z} * static_cast<double>(shape.z);
    const double nearest = std::rint(cycles);
    if (!(std::abs(points[i].z - nearest / static_cast<double>(shape.z)) < 1e-7) || std::abs(points[i].z) > 0.5F)
      return std::nullopt;
    const Index partition = wrap(static_cast<Index>(nearest), shape.z);
    const Index place = counts[partition]++;
    if (place == size) return std::nullopt;
    if (place == std::ssize(first_at)) first_at.push_back(i);
    const Index first = first_at[place];
    const auto differs = [&](const auto& values) { return !values.empty() && values[i] != values[first]; };
    if (points[i].x != points[first].x || points[i].y != points[first].y || differs(sampling.times_s) ||
        differs(sampling.weights) || differs(sampling.contrasts))
      return std::nullopt;
    stack.places.push_back(static_cast<std::int32_t>(partition * size + place));
  }
  Trajectory in_plane;
  stack.plane = std::make_shared<Sampling>(Sampling{{shape.x, shape.y, 1}, Trajectory{}});
  for (const Index i : first_at) {
    in_plane.push_back({points[i].x, points[i].y, 0});
    if (!sampling.weights.empty()) stack.plane->weights.push_back(sampling.weights[i] * static_cast<float>(shape.z));
    if (sampling.is_pooled()) stack.plane->contrasts.push_back(sampling.contrasts[i]);
  }
  stack.plane->pattern = std::move(in_plane);
  return stack;
}

/// A plain FFT along z, and then one plane's transform with the partitions as its channels. The normal form does not
/// couple the planes at all.
class StackedFourier final : public Fourier {
 public:
  StackedFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, const FourierSettings& settings,
                 PlaneStack stack)
      : Fourier(device, std::move(given), channels, settings),
        depth_(sampling().shape.z),
        places_(device, std::move(stack.places)),
        plane_(make_nonuniform_fourier(
            device, stack.plane, depth_,
            {.accuracy = settings.accuracy, .method = settings.method, .subspace = settings.subspace})) {}

  [[nodiscard]] Footprint footprint() const override {
    return plane_->footprint() + places_.footprint() + held<float>(sampling().size()) + weights_footprint() +
           fft_footprint(device_, along_z()) + held<Complex>(voxels(sampling().shape) + sampling().size() + depth_);
  }

  [[nodiscard]] double seconds() const override {
    return static_cast<double>(depth_) * plane_->seconds() + work(4, voxels(sampling().shape)).seconds;
  }

  [[nodiscard]] Triple<Coupling> coupling() const override {
    return {Coupling::padded, Coupling::padded, Coupling::none};
  }

  void forward(const Complex* images, Complex* samples, Index channels) override {
    for (Index channel = 0; channel < channels; ++channel) {
      device_.copy(planes_.data(), images + channel * planes_.size(), planes_.bytes());
      fft_->execute(planes_.data(), Direction::forward);
      by_runs([&](Complex* planes, Complex* sorted, Index count) { plane_->forward(planes, sorted, count); });
      for_each(device_, sorted_.size(), 1,
               encoding::SortByPartition<false>{order(), sorted_.data(), samples + channel * sorted_.size()});
    }
  }

  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    for (Index channel = 0; channel < channels; ++channel) {
      for_each(device_, sorted_.size(), 1,
               encoding::SortByPartition<true>{order(), samples + channel * sorted_.size(), sorted_.data()});
      by_runs([&](Complex* planes, Complex* sorted, Index count) { plane_->adjoint(sorted, planes, count); });
      fft_->execute(planes_.data(), Direction::inverse);
      device_.copy(images + channel * planes_.size(), planes_.data(), planes_.bytes());
    }
  }

  KernelMaker kernel_maker(const Shape& grid) override {
    return [this, in_plane = plane_->kernel_maker(grid)](const float* factors) {
      if (factors == nullptr) return in_plane(nullptr);
      Buffer<float> own(device_, plane_->sampling().size());
      for_each(device_, sorted_.size(), 1, encoding::TakeFirstPartition{order(), factors, own.data()});
      return in_plane(own.data());
    };
  }

  [[nodiscard]] Footprint kernel_footprint(const Shape& grid) const override {
    return held<float>(plane_->sampling().size()) + plane_->kernel_footprint(grid);
  }

  const std::vector<float>& weights() override {
    prepare();
    return on_host_;
  }

 private:
  [[nodiscard]] Fft::Spec along_z() const { return {{voxels(plane_->sampling().shape), false}, {depth_, true}}; }

  [[nodiscard]] encoding::PartitionOrder order() const {
    return {places_.data(), static_cast<std::int32_t>(plane_->sampling().size()), phases_.data()};
  }

  template <class Transform>
  void by_runs(const Transform& transform) {
    for (Index first = 0; first < depth_; first += plane_->channels_at_once()) {
      transform(planes_.data() + first * (planes_.size() / depth_), sorted_.data() + first * (sorted_.size() / depth_),
                std::min(plane_->channels_at_once(), depth_ - first));
    }
  }

  void build() override {
    plane_->prepare();
    places_.prepare();
    std::vector<Complex> phases(depth_);
    const Index centre = depth_ / 2;
    for (Index partition = 0; partition < depth_; ++partition)
      phases[partition] = phasor(static_cast<double>(partition * centre) / static_cast<double>(depth_));
    phases_ = to_device(device_, phases);
    Buffer<float> weights(device_, sampling().size());
    for_each(device_, weights.size(), 1,
             encoding::RepeatInPartitions{order(), plane_->device_weights(), 1 / static_cast<float>(depth_),
                                          weights.data()});
    on_host_ = weights.to_host();
    set_weights(std::move(weights));
    fft_ = plan_fft(device_, along_z());
    planes_ = Buffer<Complex>(device_, voxels(sampling().shape));
    sorted_ = Buffer<Complex>(device_, sampling().size());
  }

  Index depth_;
  Uploaded<std::int32_t> places_;
  std::shared_ptr<Fourier> plane_;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> phases_;
  Buffer<Complex> planes_;
  Buffer<Complex> sorted_;
  std::vector<float> on_host_;
};

}  // namespace

std::shared_ptr<Fourier> make_trajectory_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, const FourierSettings& settings) {
  // A box's transform varies with kz, and so couples the planes.
  std::optional<PlaneStack> stack = settings.basis == VoxelBasis::point ? find_stack(*sampling) : std::nullopt;
  if (!stack) return make_nonuniform_fourier(device, std::move(sampling), channels, settings);
  return std::make_shared<StackedFourier>(device, std::move(sampling), channels, settings, std::move(*stack));
}

}  // namespace mrirecon

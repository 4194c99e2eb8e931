#include "primitives/core/for_each.hpp"
#include "primitives/exact_sum/exact_sum.hpp"
#include "primitives/nufft/gridder.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/density.hpp"
#include "recon/operators/fourier.hpp"
#include "recon/operators/point_spread.hpp"
#include "recon/operators/pooled_density.hpp"

namespace mrirecon {
namespace {

/// What is common to the ways of computing the non-uniform sums.
class NonuniformFourier : public Fourier {
 public:
  NonuniformFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels,
                    const FourierSettings& settings)
      : Fourier(device, std::move(given), channels, settings) {}

  [[nodiscard]] Footprint footprint() const final {
    return weighing_footprint() + weights_footprint() + sums_footprint();
  }

  [[nodiscard]] Triple<Coupling> coupling() const final {
    return {Coupling::padded, Coupling::padded, Coupling::padded};
  }

  KernelMaker kernel_maker(const Shape& grid) final {
    struct Workspace {
      PointSpread spread;
      /// The points are those of this sampling.
      std::shared_ptr<const Sampling> sampling = {};
      Buffer<KPoint> points = {};
    };
    return
        [this, own = std::make_shared<Workspace>(Workspace{{device_, sampling().shape, grid}})](const float* factors) {
          if (own->sampling != sampling_) {
            own->points = {};
            own->points = to_device(device_, sampling().trajectory());
            own->sampling = sampling_;
          }
          return own->spread.kernel(own->points, device_weights(), [&](Complex* samples, Complex* image) {
            for (const float* each : {factors, basis(), basis()}) {
              if (each != nullptr) for_each(device_, sampling().size(), 1, vector::Weigh{samples, each});
            }
            adjoint(samples, image, 1);
          });
        };
  }

  [[nodiscard]] Footprint kernel_footprint(const Shape& grid) const final {
    return held<KPoint>(sampling().size()) +
           PointSpread::footprint(device_, sampling().shape, grid, sampling().size(), seconds());
  }

  void resample(const std::shared_ptr<const Sampling>& given) final {
    sampling_ = given;
    build();
  }

  [[nodiscard]] Footprint resampling_footprint() const final {
    const Footprint sums = sums_footprint();
    return (weighing_footprint() + weights_footprint()).released() + Footprint{0, sums.peak - sums.kept};
  }

  const std::vector<float>& weights() final {
    prepare();
    if (on_host_.empty()) {
      on_host_ = large_vector<float>(sampling().size());
      device_.copy(on_host_.data(), device_weights(), on_host_.size() * sizeof(float));
    }
    return on_host_;
  }

 private:
  void build() final {
    on_host_.clear();
    set_weights(!sampling().weights.empty() ? to_device(device_, sampling().weights)
                : is_in_subspace()          ? pooled_density_weights(device_, sampling(), *settings().subspace)
                                            : density_weights(device_, sampling().shape, sampling().trajectory()));
    plan_sums();
  }

  [[nodiscard]] bool is_in_subspace() const { return settings().subspace && sampling().is_pooled(); }

  [[nodiscard]] Footprint weighing_footprint() const {
    return is_in_subspace() ? pooled_density_footprint(device_, sampling(), *settings().subspace)
                            : density_footprint(device_, sampling().shape, sampling().size());
  }

  /// Plans for the current trajectory.
  virtual void plan_sums() = 0;
  [[nodiscard]] virtual Footprint sums_footprint() const = 0;

  std::vector<float> on_host_;
};

class GriddedFourier final : public NonuniformFourier {
 public:
  using NonuniformFourier::NonuniformFourier;

  void forward(const Complex* images, Complex* samples, Index channels) override {
    nufft_->forward(images, samples, channels);
  }
  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    nufft_->adjoint(samples, images, channels);
  }

  [[nodiscard]] double seconds() const override {
    const Shape& shape = sampling().shape;
    return (work(10, voxels(oversampled_grid(shape))) + work(shape.z > 1 ? 62 : 12, sampling().size())).seconds;
  }

 private:
  [[nodiscard]] Nufft::Spec spec(std::span<const KPoint> points) const {
    return {
        sampling().shape, points, settings().accuracy, channels_at_once(), settings().method == FourierMethod::sparse,
        sampling().size()};
  }

  void plan_sums() override {
    if (nufft_) return nufft_->move_points(sampling().trajectory());
    nufft_ = plan_nufft(device_, spec(sampling().trajectory()));
  }

  [[nodiscard]] Footprint sums_footprint() const override { return nufft_footprint(device_, spec({})); }

  std::unique_ptr<Nufft> nufft_;
};

class ExactFourier final : public NonuniformFourier {
 public:
  using NonuniformFourier::NonuniformFourier;

  /// This is planned on first use, since a reconstruction through Q never goes forward.
  void forward(const Complex* images, Complex* samples, Index channels) override {
    if (!forward_) forward_ = plan(Direction::forward);
    forward_->apply(images, samples, channels);
  }
  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    adjoint_->apply(samples, images, channels);
  }

  [[nodiscard]] double seconds() const override { return one_sum().seconds_each; }

 private:
  std::unique_ptr<ExactSum> plan(Direction direction) {
    return plan_exact_sum(device_, {sampling().shape, sampling().trajectory(), direction});
  }

  void plan_sums() override {
    forward_.reset();
    adjoint_ = plan(Direction::inverse);
  }

  [[nodiscard]] Footprint one_sum() const { return exact_sum_footprint(device_, sampling().shape, sampling().size()); }
  [[nodiscard]] Footprint sums_footprint() const override { return one_sum() + one_sum(); }

  std::unique_ptr<ExactSum> adjoint_;
  std::unique_ptr<ExactSum> forward_;
};

}  // namespace

std::shared_ptr<Fourier> make_nonuniform_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, const FourierSettings& settings) {
  if (settings.method == FourierMethod::exact)
    return std::make_shared<ExactFourier>(device, std::move(sampling), channels, settings);
  return std::make_shared<GriddedFourier>(device, std::move(sampling), channels, settings);
}

}  // namespace mrirecon

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/nufft/by_fft_bodies.hpp"
#include "primitives/nufft/gridded.hpp"
#include "primitives/nufft/variants.hpp"

namespace mrirecon {
namespace {

class NufftByFft final : public GriddedNufft {
 public:
  NufftByFft(Device& device, const Spec& spec)
      : GriddedNufft(device, spec, oversampled_grid(spec.shape)),
        single_fft_(plan_fft(device, volume_transform(grid_, 1))),
        run_fft_(run_ > 1 ? plan_fft(device, volume_transform(grid_, run_)) : nullptr) {}

  static Footprint outline(Device& device, const Spec& spec) {
    const Shape grid = oversampled_grid(spec.shape);
    const Index grids = channels_at_once(spec.shape, spec.channels);
    return base_footprint(device, spec, grid) + fft_footprint(device, volume_transform(grid, 1)) +
           (grids > 1 ? fft_footprint(device, volume_transform(grid, grids)) : Footprint{});
  }

 private:
  void to_grids(const Complex* images, Index channels) override {
    device_.zero(grids_.data(), channels * voxels(grid_) * sizeof(Complex));
    for_each(device_, shape_, channels, nufft::CorrectAndPad{{shape_, grid_, corrections()}, images, grids_.data()});
    transform(channels, Direction::forward);
  }

  void to_images(Complex* images, Index channels) override {
    transform(channels, Direction::inverse);
    for_each(device_, shape_, channels, nufft::CropAndCorrect{{shape_, grid_, corrections()}, grids_.data(), images});
  }

  void transform(Index channels, Direction direction) {
    if (run_fft_ && channels == run_) return run_fft_->execute(grids_.data(), direction);
    for (Index channel = 0; channel < channels; ++channel) {
      single_fft_->execute(grids_.data() + channel * voxels(grid_), direction);
    }
  }

  std::unique_ptr<Fft> single_fft_;
  std::unique_ptr<Fft> run_fft_;
};

}  // namespace

Variant<Nufft> nufft_by_fft() { return {"fft", construct<Nufft, NufftByFft>}; }

}  // namespace mrirecon

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/operators/fourier.hpp"
#include "recon/operators/fourier_bodies.hpp"
#include "recon/operators/pooled_density.hpp"

namespace mrirecon {
namespace {

class CartesianFourier final : public Fourier {
 public:
  CartesianFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels,
                   const FourierSettings& settings)
      : Fourier(device, std::move(given), channels, settings), shape_(sampling().shape) {}

  [[nodiscard]] Footprint footprint() const override {
    return held<std::int32_t>(sampling().size() / shape_.x) + fft_footprint(device_, fft_spec()) +
           held<Complex>(channels_at_once() * voxels(shape_)) + held<float>(sampling().size()) + weights_footprint();
  }

  [[nodiscard]] double seconds() const override { return work(15, voxels(shape_)).seconds; }

  const std::vector<float>& weights() override {
    if (!areas_.empty()) return areas_;
    areas_ = shares();
    for (float& area : areas_) area /= static_cast<float>(voxels(shape_));
    return areas_;
  }

  void forward(const Complex* images, Complex* samples, Index channels) override {
    if (channels < channels_at_once()) grids_.zero();
    for_each(device_, shape_, channels, encoding::Recentre<true>{shape_, images, grids_.data()});
    fft_->execute(grids_.data(), Direction::forward);
    for_each(device_, {shape_.x, lines_.size(), 1}, channels,
             encoding::CopyLines<false>{shape_, lines_.data(), grids_.data(), samples});
  }

  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    grids_.zero();
    const Shape rows{shape_.x, lines_.size(), 1};
    const encoding::CopyLines<true> copy{shape_, lines_.data(), samples, grids_.data()};
    sampling().is_pooled() ? for_each(device_, rows, channels, encoding::AddLines{copy, rows.y})
                           : for_each(device_, rows, channels, copy);
    fft_->execute(grids_.data(), Direction::inverse);
    for_each(device_, shape_, channels, encoding::Recentre<false>{shape_, grids_.data(), images});
  }

  [[nodiscard]] Triple<Coupling> coupling() const override {
    if (const SamplingOutline* outline = sampling().outline()) {
      const bool along_x = outline->has_partial_readouts || outline->is_timed || settings().basis != VoxelBasis::point;
      return {along_x ? Coupling::circular : Coupling::none, Coupling::circular, Coupling::circular};
    }
    if (coupling_) return *coupling_;
    const std::vector<float> mask = on_grid(gains(), shape_);
    const std::vector<float> times =
        sampling().times_s.empty() ? std::vector<float>() : on_grid(sampling().times_s, shape_);
    Triple<Coupling> found{};
    for (int axis = 0; axis < 3; ++axis)
      found[axis] = varies_along(mask, axis) || varies_along(times, axis) ? Coupling::circular : Coupling::none;
    if (sampling().is_pooled()) {
      const bool are_whole =
          std::ranges::count(pattern().acquired, 0) == 0 && times.empty() && settings().basis == VoxelBasis::point;
      found = {are_whole ? Coupling::none : Coupling::circular, Coupling::circular, Coupling::circular};
    }
    return coupling_.emplace(found);
  }

  KernelMaker kernel_maker(const Shape& grid) override {
    return [this, grid, plain = gains(),
            kernel = std::make_shared<Buffer<float>>(device_, voxels(grid))](const float* factors) {
      std::vector<float> timed(factors != nullptr ? plain.size() : 0);
      if (factors != nullptr) device_.copy(timed.data(), factors, timed.size() * sizeof(float));
      for (std::size_t i = 0; i < timed.size(); ++i) timed[i] *= plain[i];
      device_.copy(kernel->data(), on_grid(factors != nullptr ? timed : plain, grid).data(), kernel->bytes());
      return kernel->data();
    };
  }

  [[nodiscard]] Footprint kernel_footprint(const Shape& grid) const override { return held<float>(voxels(grid)); }

 private:
  void build() override {
    lines_ = to_device(device_, pattern().lines);
    fft_ = plan_fft(device_, fft_spec());
    grids_ = Buffer<Complex>(device_, channels_at_once() * voxels(shape_));
    set_weights(to_device(device_, weights()));
  }

  [[nodiscard]] Fft::Spec fft_spec() const { return volume_transform(shape_, channels_at_once()); }

  /// Of its cell, for each sample.
  [[nodiscard]] std::vector<float> shares() const {
    std::vector<float> values(pattern().acquired.begin(), pattern().acquired.end());
    if (!sampling().is_pooled()) return values;
    const std::vector<float> by_copy = shares_of_copies(sampling(), settings().subspace.get());
    for (Index line = 0; line < std::ssize(by_copy); ++line) {
      for (float& value : std::span(values).subspan(line * shape_.x, shape_.x)) value *= by_copy[line];
    }
    return values;
  }

  /// The kernel at each sample.
  [[nodiscard]] std::vector<float> gains() const {
    std::vector<float> values = shares();
    const std::vector<float> phi = basis_on_host();
    for (std::size_t i = 0; i < phi.size(); ++i) values[i] *= phi[i] * phi[i];
    return values;
  }

  [[nodiscard]] const CartesianSampling& pattern() const { return *sampling().cartesian(); }

  /// Values of the samples, added up at their cells. A grid that is flat along an axis takes those at k = 0.
  [[nodiscard]] std::vector<float> on_grid(const std::vector<float>& values, const Shape& grid) const {
    std::vector<float> cells = large_vector<float>(voxels(grid));
    for (Index line = 0; line < std::ssize(pattern().lines); ++line) {
      const Shape at = position_in(shape_, pattern().lines[line] * shape_.x);
      if (at.y >= grid.y || at.z >= grid.z) continue;
      const auto row = cells.begin() + flat_index(grid, 0, at.y, at.z);
      std::transform(row, row + grid.x, values.begin() + line * shape_.x, row, std::plus<>());
    }
    return cells;
  }

  [[nodiscard]] bool varies_along(const std::vector<float>& cells, int axis) const {
    const Index stride = Shape{1, shape_.x, shape_.x * shape_.y}[axis];
    const Index span = stride * shape_[axis];
    for (auto block = cells.begin(); block != cells.end(); block += span) {
      if (!std::equal(block + stride, block + span, block)) return true;
    }
    return false;
  }

  Shape shape_;
  Buffer<std::int32_t> lines_;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> grids_;
  std::vector<float> areas_;
  mutable std::optional<Triple<Coupling>> coupling_;
};

}  // namespace

std::shared_ptr<Fourier> make_cartesian_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                Index channels, const FourierSettings& settings) {
  return std::make_shared<CartesianFourier>(device, std::move(sampling), channels, settings);
}

}  // namespace mrirecon

#include "primitives/tuning/timings.hpp"

#include <algorithm>
#include <chrono>

#include "primitives/convolution/convolution.hpp"
#include "primitives/eigenpairs/eigenpairs.hpp"
#include "primitives/exact_sum/exact_sum.hpp"
#include "primitives/histogram/histogram.hpp"
#include "primitives/line_filter/line_filter.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/shrinkage/shrinkage.hpp"
#include "primitives/solvers/recurrence.hpp"
#include "primitives/toeplitz/toeplitz.hpp"
#include "primitives/tuning/problems.hpp"

namespace mrirecon {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

class VariantTrial {
 public:
  explicit VariantTrial(Device& device) : device_(device) {}

  /// Runs `trial(size)` for each size, until one takes too long.
  template <class Trial>
  void series(std::initializer_list<Index> sizes, const Trial& trial) {
    constexpr double patience_seconds = 0.5;
    for (const Index size : sizes) {
      const auto start = Clock::now();
      trial(size);
      if (seconds_since(start) > patience_seconds) return;
    }
  }

  /// Times `use(plan)` for every variant that `plan()` could give.
  template <class Primitive, class MakePlan, class Use>
  void compare(const typename Primitive::Spec& spec, const MakePlan& plan, const Use& use) {
    const std::string name = Primitive::primitive_name;
    Choices& choices = device_.choices();
    plan();
    const std::vector<std::string> variants = choices.offered.at(name);
    if (variants.size() < 2) return;
    Timing& timing = timings.emplace_back(Timing{name, spec.problem(), {}});
    for (const std::string& variant : variants) {
      choices.forced[name] = variant;
      const auto planned = plan();
      timing.seconds[variant] = median_seconds(
          device_, [&] { use(*planned); }, 0.03);
    }
    choices.forced.erase(name);
  }

  void toeplitz(const Toeplitz::Spec& spec) {
    const auto maps = random_complexes(device_, spec.channels * voxels(spec.shape));
    Buffer<Complex> y(device_, voxels(spec.shape));
    const auto plan = [&] {
      auto planned = plan_toeplitz(device_, spec);
      planned->set_kernel(0, to_device(device_, random_floats(voxels(planned->grid()))).data());
      return planned;
    };
    compare<Toeplitz>(spec, plan, [&](Toeplitz& planned) { planned.apply({maps.data()}, maps.data(), y.data()); });
  }

  void gridding(const Shape& shape) {
    const auto points = random_spokes(voxels(shape) / 2, shape.z > 1);
    const Gridder::Spec spec{oversampled_grid(shape), points, {5}};
    const auto samples = random_complexes(device_, 2 * std::ssize(points));
    Buffer<Complex> back(device_, samples.size());
    Buffer<Complex> grids(device_, 2 * voxels(spec.grid));
    compare<Gridder>(
        spec, [&] { return plan_gridder(device_, spec); },
        [&](Gridder& plan) {
          plan.spread(samples.data(), grids.data(), 2);
          plan.interpolate(grids.data(), back.data(), 2);
        });
  }

  void exact_sum(Index side, bool with_field) {
    const Shape shape{side, side, 1};
    const auto points = random_spokes(2048, false);
    const auto field = random_floats(with_field ? voxels(shape) : 0);
    const auto times = random_floats(with_field ? 2048 : 0);
    const ExactSum::Spec spec{shape, points, Direction::inverse, field, times};
    const auto samples = random_complexes(device_, 2048);
    Buffer<Complex> image(device_, voxels(shape));
    compare<ExactSum>(
        spec, [&] { return plan_exact_sum(device_, spec); },
        [&](ExactSum& plan) { plan.apply(samples.data(), image.data(), 1); });
  }

  void sparse(Index side) {
    const CsrMatrix matrix = neighbour_matrix(device_, {side, side, side});
    const SparseProduct::Spec spec{&matrix};
    const auto x = random_complexes(device_, matrix.rows);
    Buffer<Complex> y(device_, matrix.rows);
    compare<SparseProduct>(
        spec, [&] { return plan_sparse_product(device_, spec); },
        [&](SparseProduct& plan) { plan.multiply(x.data(), y.data(), 1, 1, false); });
  }

  void convolution(Index taps, bool separable) {
    const Index side = device_.is_cpu() ? 64 : 128;
    const std::vector<Complex> factor(taps, {0.3F, 0});
    auto spec = Convolution::Spec::separable({side, side, side}, false, {factor, factor, factor});
    if (!separable) spec.factors.reset();
    const auto in = to_device(device_, random_floats(voxels(spec.shape)));
    Buffer<float> out(device_, in.size());
    compare<Convolution>(
        spec, [&] { return plan_convolution(device_, spec); },
        [&](Convolution& plan) { plan.apply(in.data(), out.data()); });
  }

  std::vector<Timing> timings;

 private:
  Device& device_;
};

}  // namespace

std::vector<std::string> primitive_names() {
  return {CgRecurrence::primitive_name,    Convolution::primitive_name, Eigenpairs::primitive_name,
          ExactSum::primitive_name,        Fft::primitive_name,         Gridder::primitive_name,
          Histogram::primitive_name,       LineFilter::primitive_name,  Nufft::primitive_name,
          SparseProduct::primitive_name,   Toeplitz::primitive_name,    LowRankShrinkage::primitive_name,
          WaveletShrinkage::primitive_name};
}

double median_seconds(Device& device, const std::function<void()>& work, double budget_seconds,
                      std::size_t least_runs) {
  work();
  device.wait();
  std::vector<double> seconds;
  for (const auto first = Clock::now(); seconds.size() < least_runs || seconds_since(first) < budget_seconds;) {
    const auto start = Clock::now();
    work();
    device.wait();
    seconds.push_back(seconds_since(start));
  }
  std::ranges::sort(seconds);
  return seconds[(seconds.size() - 1) / 2];
}

std::vector<Timing> time_variants(Device& device) {
  using enum Coupling;
  VariantTrial trial(device);
  for (const Triple<Coupling> coupling : {Triple<Coupling>{padded, padded, padded}, {none, circular, circular}}) {
    trial.series({64, 160, 384}, [&](Index n) { trial.toeplitz({{n, n, 1}, coupling, 8}); });
    trial.series({32, 64, 128}, [&](Index n) { trial.toeplitz({{n, n, n}, coupling, 4}); });
  }
  trial.series({64, 256}, [&](Index n) { trial.gridding({n, n, 1}); });
  trial.series({48, 128}, [&](Index n) { trial.gridding({n, n, n}); });
  trial.series({32, 128}, [&](Index n) { trial.sparse(n); });
  for (const bool flag : {false, true}) {
    trial.series({32, 128, 512, 1024}, [&](Index n) { trial.exact_sum(n, flag); });
    trial.series({3, 5, 9, 13}, [&](Index n) { trial.convolution(n, flag); });
  }
  return trial.timings;
}

}  // namespace mrirecon

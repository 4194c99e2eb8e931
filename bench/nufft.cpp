// The NUFFT of all coils of a workload at an accuracy of 1e-4, beside FINUFFT or cuFINUFFT if the user has those.

#include "primitives/nufft/nufft.hpp"

#include <complex>

#include "data/trajectories.hpp"
#include "finufft.hpp"

namespace mrirecon::bench {
namespace {

using Exact = std::complex<double>;

/// Some outputs of the first channel, by the direct sum in double precision.
class Reference {
 public:
  Reference(const Shape& shape, std::span<const KPoint> points, bool adjoint, const std::vector<Complex>& input)
      : step_((adjoint ? voxels(shape) : std::ssize(points)) / count - 1), sums_(count) {
#pragma omp parallel for
    for (Index n = 0; n < count; ++n) {
      for (Index i = 0; i < std::ssize(input); ++i) {
        const Shape at = position_in(shape, adjoint ? place(n) : i);
        double turns = 0;
        for (int axis = 0; axis < 3; ++axis) {
          const Index offset = at[axis] - shape[axis] / 2;
          turns += static_cast<double>(offset) * points[adjoint ? i : place(n)][axis];
        }
        sums_[n] += Exact(input[i].re, input[i].im) * std::polar(1.0, (adjoint ? two_pi : -two_pi) * turns);
      }
    }
  }

  [[nodiscard]] double error(Device& device, const Buffer<Complex>& output) const {
    double wrong = 0;
    double whole = 0;
    for (Index n = 0; n < count; ++n) {
      Complex value{};
      device.copy(&value, output.data() + place(n), sizeof value);
      wrong += std::norm(Exact(value.re, value.im) - sums_[n]);
      whole += std::norm(sums_[n]);
    }
    return std::sqrt(wrong / whole);
  }

 private:
  static constexpr Index count = 48;

  [[nodiscard]] Index place(Index n) const { return (n + 1) * step_ - n * n * 7919 % step_; }

  Index step_;
  std::vector<Exact> sums_;
};

void transform(benchmark::State& state, Device& device, const Protocol& protocol, bool adjoint) {
  constexpr float accuracy = 1e-4F;
  const std::vector<KPoint> points = make_sequence(protocol).points;
  auto images = random_complexes(device, protocol.coils * voxels(protocol.matrix));
  auto samples = random_complexes(device, protocol.coils * std::ssize(points));
  const Buffer<Complex>& input = adjoint ? samples : images;
  Buffer<Complex>& output = adjoint ? images : samples;
  std::vector<Complex> first(input.size() / protocol.coils);
  device.copy(first.data(), input.data(), first.size() * sizeof(Complex));
  const Reference reference(protocol.matrix, points, adjoint, first);

  auto plan = plan_nufft(device, {protocol.matrix, points, accuracy, protocol.coils});
  const double seconds = measure(state, device, [&] {
    adjoint ? plan->adjoint(samples.data(), images.data(), protocol.coils)
            : plan->forward(images.data(), samples.data(), protocol.coils);
  });
  state.counters["error"] = reference.error(device, output);
  plan.reset();
  compare_with_copy(state, device, seconds, images.bytes() + samples.bytes());
  output.zero();
  if (const auto peer = finufft_seconds(device, adjoint, protocol.matrix, points, accuracy, images, samples)) {
    state.counters["peer_ms"] = 1000 * *peer;
    state.counters["peer_error"] = reference.error(device, output);
    state.counters["times_faster"] = *peer / seconds;
  }
}

[[maybe_unused]] const bool nufft_added = [] {
  for (const std::string name : {"radial2d", "radial3d"}) {
    const Protocol workload = workloads().at(name);
    add("nufft-forward/" + name, [=](auto& state, auto& device) { transform(state, device, workload, false); });
    add("nufft-adjoint/" + name, [=](auto& state, auto& device) { transform(state, device, workload, true); });
  }
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench

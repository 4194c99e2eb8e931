#include "recon/calibration/regrid.hpp"

#include <algorithm>

#include "primitives/histogram/histogram.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/solvers/cg.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {
namespace {

/// The samples within `small` cells around the echo, as a scan of that matrix.
Frame low_resolution(Device& host, const Frame& frame, const Shape& echo, const Shape& small) {
  Trajectory points;
  std::vector<Index> kept;
  for (Index i = 0; i < frame.size(); ++i) {
    const Triple<double> k = frame.sampling->cycles(i);
    KPoint point{};
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] = static_cast<float>((k[axis] - static_cast<double>(echo[axis])) / static_cast<double>(small[axis]));
    }
    if (std::max({std::abs(point.x), std::abs(point.y), std::abs(point.z)}) > 0.5001F) continue;
    points.push_back(point);
    kept.push_back(i);
  }
  Buffer<Complex> samples(host, frame.channels * std::ssize(kept));
  for (Index channel = 0; channel < frame.channels; ++channel) {
    const Complex* from = frame.samples.data() + channel * frame.size();
    std::ranges::transform(kept, samples.data() + channel * std::ssize(kept), [from](Index i) { return from[i]; });
  }
  return {std::make_shared<Sampling>(Sampling{small, std::move(points)}), frame.channels, std::move(samples)};
}

/// How much of each Nyquist cell the samples cover, with k = 0 in cell floor(N / 2).
std::vector<double> sampling_density(Device& device, const Fourier& fourier) {
  const Sampling& sampling = fourier.sampling();
  Histogram::Spec cells{sampling.shape, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto size = static_cast<float>(sampling.shape[axis]);
    cells.low[axis] = -(std::floor(size / 2) + 0.5F) / size;
    cells.bins_per_unit[axis] = size;
  }
  Buffer<double> areas(device, voxels(sampling.shape));
  plan_histogram(device, cells)
      ->weigh(to_device(device, sampling.trajectory()).data(), fourier.device_weights(), sampling.size(), areas.data());
  std::vector<double> density = areas.to_host();
  for (double& cell : density) cell *= static_cast<double>(density.size());
  return density;
}

/// The mean density over a central box.
double coverage(const std::vector<double>& density, const Shape& shape, const Shape& box) {
  double sum = 0;
  for (Index i = 0; i < voxels(box); ++i) {
    Shape cell = position_in(box, i);
    for (int axis = 0; axis < 3; ++axis) cell[axis] += shape[axis] / 2 - box[axis] / 2;
    sum += density[flat_index(shape, cell.x, cell.y, cell.z)];
  }
  return sum / static_cast<double>(voxels(box));
}

constexpr double regridding_accuracy = 1e-4;

Shape cube_in(const Shape& shape, Index side) {
  return {std::min(side, shape.x), std::min(side, shape.y), std::min(side, shape.z)};
}

/// The margin keeps the edge of the small problem, where it is periodic and the data are not, out of the block.
Shape with_margin(const Shape& shape, Index side) { return cube_in(shape, side + 8); }

/// The least-squares image of each channel by itself.
struct ChannelProblem {
  ChannelProblem(const std::shared_ptr<Fourier>& transform, Index channels)
      : gridding(coil_gridding(transform, channels, nullptr)),
        normal(fourier(transform, channels, Weighted::yes).normal()),
        settings{channels, {12, 0}, std::vector<float>(channels, 1e-3F)} {}

  [[nodiscard]] Buffer<Complex> solve(const Frame& frame) const {
    Buffer<Complex> b(normal.device(), normal.domain().elements());
    Buffer<Complex> images(normal.device(), b.size());
    // Making the kernel takes memory for a while, so it is done before the solver has its vectors.
    normal.prepare_plans();
    gridding.unprepared().adjoint(frame.samples.data(), b.data());
    ConjugateGradient(normal, settings).solve(b.data(), images.data());
    return images;
  }

  [[nodiscard]] Footprint footprint() const {
    return held<Complex>(2 * normal.domain().elements()) + plans_footprint({gridding, normal}) +
           gridding.own_footprint().released() + ConjugateGradient::footprint(normal.domain(), settings);
  }

  LinearOperator gridding;
  LinearOperator normal;
  ConjugateGradient::Settings settings;
};

}  // namespace

Volumes central_kspace(Device& device, const Buffer<Complex>& images, const Shape& shape, const Shape& box,
                       Index at_once) {
  const Index channels = images.size() / voxels(shape);
  Trajectory cells;
  for (Index z = -(box.z / 2); z < box.z - box.z / 2; ++z) {
    for (Index y = -(box.y / 2); y < box.y - box.y / 2; ++y) {
      for (Index x = -(box.x / 2); x < box.x - box.x / 2; ++x) {
        const auto cycles = [](Index k, Index extent) { return static_cast<float>(k) / static_cast<float>(extent); };
        cells.push_back({cycles(x, shape.x), cycles(y, shape.y), cycles(z, shape.z)});
      }
    }
  }
  Buffer<Complex> samples(device, channels * voxels(box));
  plan_nufft(device, {shape, cells, regridding_accuracy, at_once})->forward(images.data(), samples.data(), channels);
  Volumes block{box, channels, HostArray<Complex>(samples.size())};
  device.copy(block.values.data(), samples.data(), samples.bytes());
  return block;
}

RegriddedCentre regrid_centre(Device& device, const Frame& frame, const Shape& echo, Index largest_side,
                              Index channels_at_once) {
  const Shape small = with_margin(frame.sampling->shape, largest_side);
  const auto host = open_cpu();
  const Frame centre = low_resolution(*host, frame, echo, small);
  auto transform = make_nonuniform_fourier(device, centre.sampling, frame.channels,
                                           {.accuracy = regridding_accuracy, .channels_at_once = channels_at_once});
  transform->prepare();
  const std::vector<double> density = sampling_density(device, *transform);
  Index side = largest_side;
  while (side > 12 && coverage(density, small, cube_in(small, side)) < 0.9) side -= 2;

  const Index at_once = transform->channels_at_once();
  const Buffer<Complex> images = ChannelProblem(transform, frame.channels).solve(centre);
  transform.reset();
  return {central_kspace(device, images, small, cube_in(small, side), at_once),
          coverage(density, small, cube_in(small, side))};
}

Footprint regridding_footprint(Device& device, const Shape& shape, Index samples, Index channels, Index largest_side,
                               Index channels_at_once) {
  // Spokes have the share of their samples in the centre that it has of their length. Ramps add a little to that.
  const Shape small = with_margin(shape, largest_side);
  const Index central = std::min(samples, 3 * samples * small.x / (2 * shape.x) + 1);
  const auto transform =
      make_nonuniform_fourier(device, std::make_shared<Sampling>(Sampling{small, SamplingOutline{central}}), channels,
                              {.accuracy = regridding_accuracy, .channels_at_once = channels_at_once});
  return ChannelProblem(transform, channels).footprint().applied(12).released();
}

}  // namespace mrirecon

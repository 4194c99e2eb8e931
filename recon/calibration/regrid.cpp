#include "recon/calibration/regrid.hpp"

#include <algorithm>

#include "primitives/solvers/cg.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/histogram/histogram.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/fourier.hpp"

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
      ->weigh(to_device(device, sampling.trajectory()).data(), fourier.adjoint_weights(), sampling.size(),
              areas.data());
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

/// Each channel's least-squares image.
Buffer<Complex> solve_channels(Device& device, Fourier& fourier, const Frame& frame) {
  const Shape& shape = frame.sampling->shape;
  Buffer<Complex> samples(device, std::span(frame.samples.data(), frame.channels * frame.size()));
  Buffer<Complex> adjoint(device, frame.channels * voxels(shape));
  for_each(device, frame.size(), frame.channels, vector::Weigh{samples.data(), fourier.adjoint_weights()});
  fourier.adjoint(samples.data(), adjoint.data(), frame.channels);
  const auto toeplitz = plan_toeplitz(device, {shape, fourier.coupling(), 1, 1, frame.channels});
  fourier.set_kernels(*toeplitz, 0, 1, {});
  Buffer<Complex> images(device, adjoint.size());
  ConjugateGradient(device, voxels(shape), frame.channels, {12, 0})
      .solve([&](const Complex* x, Complex* y) { toeplitz->apply({}, x, y); },
             std::vector<float>(frame.channels, 1e-3F), adjoint.data(), images.data());
  return images;
}

/// The samples of the central box of each image's k-space.
Volumes central_kspace(Device& device, const Buffer<Complex>& images, const Shape& shape, const Shape& box) {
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
  plan_nufft(device, {shape, cells, 1e-4, channels})->forward(images.data(), samples.data(), channels);
  Volumes block{box, channels, HostArray<Complex>(samples.size())};
  device.copy(block.values.data(), samples.data(), samples.bytes());
  return block;
}

}  // namespace

RegriddedCentre regrid_centre(Device& device, const Frame& frame, const Shape& echo, Index largest_side) {
  const Shape& shape = frame.sampling->shape;
  const auto cube = [&](Index side) {
    return Shape{std::min(side, shape.x), std::min(side, shape.y), std::min(side, shape.z)};
  };
  // The margin keeps the edge of the small problem, where it is periodic and the data are not, out of the block.
  const Shape small = cube(largest_side + 8);
  const auto host = open_cpu();
  const Frame centre = low_resolution(*host, frame, echo, small);
  const auto fourier = plan_nonuniform_fourier(device, centre.sampling, frame.channels, {1e-4});

  const std::vector<double> density = sampling_density(device, *fourier);
  Index side = largest_side;
  while (side > 12 && coverage(density, small, cube(side)) < 0.9) side -= 2;
  return {central_kspace(device, solve_channels(device, *fourier, centre), small, cube(side)),
          coverage(density, small, cube(side))};
}

}  // namespace mrirecon

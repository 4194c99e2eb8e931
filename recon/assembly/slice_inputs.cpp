#include "recon/assembly/slice_inputs.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

Shape slice_of_maps(const Volumes& maps, const ScanLayout& layout) {
  return {maps.shape.x, maps.shape.y, maps.shape.z / std::ssize(layout.slices)};
}

/// Brings the mean of sum |S|^2 to 1 where the maps are not zero, so that lambda means what it does for estimated maps.
float gain_of_maps(std::span<const Complex> maps, Index size) {
  const Index channels = std::ssize(maps) / size;
  double total = 0;
  Index covered = 0;
  constexpr Index block = 1024;
#pragma omp parallel for reduction(+ : total, covered)
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    double sums[block] = {};
    simd::dispatch([&]<int Lanes>() {
      for (Index channel = 0; channel < channels; ++channel) {
        const Complex* values = maps.data() + channel * size + first;
        for (Index i = 0; i < count; ++i)
          sums[i] += double{values[i].re} * values[i].re + double{values[i].im} * values[i].im;
      }
    });
    for (const double sum : sums) {
      total += sum;
      covered += sum > 0 ? 1 : 0;
    }
  }
  if (!std::isfinite(total)) throw Error("the coil maps hold values that are not finite");
  return covered == 0 ? 1 : static_cast<float>(std::sqrt(static_cast<double>(covered) / total));
}

}  // namespace

void check_coil_maps(const Volumes& maps, const ScanLayout& layout, Journal& journal) {
  if (maps.count != layout.roles.channels) {
    throw Error("the coil maps have {} coils but the scan has {} channels", maps.count, layout.roles.channels);
  }
  const Shape& given = maps.shape;
  const Shape& image = layout.grid.image;
  const Shape slice = slice_of_maps(maps, layout);
  if (given.z % std::ssize(layout.slices) != 0 || (slice != image && slice != layout.solved)) {
    throw Error("the coil maps are {} x {} x {} but the image is {} x {} x {}", given.x, given.y, given.z, image.x,
                image.y, image.z * std::ssize(layout.slices));
  }
  if (voxels(slice) < voxels(layout.solved)) {
    journal.warn("coil maps", fmt::format("the coil maps do not cover the oversampled matrix of {} x {} x {}; anything "
                                          "out there will fold into the image",
                                          layout.solved.x, layout.solved.y, layout.solved.z));
  }
}

SliceMaps maps_for_slice(const Volumes& maps, const ScanLayout& layout, Index slice, const ChannelMixer* mixer) {
  SliceMaps own{maps.values};
  const Shape shape = slice_of_maps(maps, layout);
  const Index size = voxels(layout.solved);
  if (layout.slices.size() > 1 || shape != layout.solved) {
    own.storage.resize(maps.count * size);
    for (Index channel = 0; channel < maps.count; ++channel) {
      const auto map = own.values.subspan(channel * voxels(maps.shape) + slice * voxels(shape), voxels(shape));
      std::ranges::copy(resize_about_centre(map, shape, layout.solved), own.storage.begin() + channel * size);
    }
    own.values = own.storage;
  }
  if (mixer != nullptr) {
    // Maps that have been copied already are mixed in place.
    if (own.storage.empty()) own.storage.resize(mixer->outputs * size);
    mixer->apply(own.values.data(), own.storage.data(), size);
    own.values = std::span(own.storage).first(mixer->outputs * size);
  }
  own.gain = gain_of_maps(own.values, size);
  return own;
}

std::vector<float> place_on_slice(const PlacedImage& image, const ScanLayout& layout, Index slice, Journal& journal) {
  Geometry grid = layout.slices[slice].geometry;
  const Shape core = std::exchange(grid.matrix, layout.solved);
  return image(grid, core, journal);
}

std::vector<float> field_for_slice(const PlacedImage& map, FieldUnits units, const ScanLayout& layout, Index slice,
                                   Journal& journal) {
  std::vector<float> hertz = place_on_slice(map, layout, slice, journal);
  constexpr double proton_hz_per_tesla = 42.577478e6;
  const double unit_hz = units == FieldUnits::radians_per_second ? 1 / two_pi
                         : units == FieldUnits::tesla            ? proton_hz_per_tesla
                                                                 : 1;
  for (float& value : hertz) value *= static_cast<float>(unit_hz) * layout.field_factor;
  return hertz;
}

void check_field_range(double largest_hz) {
  if (largest_hz <= 1500 && (largest_hz == 0 || largest_hz >= 6.3)) return;
  throw Error("the field map reaches {:.3g}, which is implausible in Hz; {}, and if it is right, give --field-units hz",
              largest_hz,
              largest_hz > 1500
                  ? "if it is in rad/s, give --field-units rad/s; if those are outliers, mask them with NaN"
                  : "if it is a phase or in ppm, convert it to Hz");
}

}  // namespace mrirecon

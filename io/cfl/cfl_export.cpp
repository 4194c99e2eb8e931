#include "io/cfl/cfl_export.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/files.hpp"
#include "primitives/core/error.hpp"
#include "recon/assembly/assembler.hpp"

namespace mrirecon {
namespace {

/// Onto a grid whose centre is index floor(N / 2).
void place_lines(const Frame& frame, float scale, Complex* grid) {
  const Shape& shape = frame.sampling->shape;
  for (Index i = 0; i < frame.size(); ++i) {
    if (!frame.sampling->is_acquired(i)) continue;
    const Triple<double> k = frame.sampling->cycles(i);
    const Index cell = flat_index(shape, std::llround(k.x) + shape.x / 2, std::llround(k.y) + shape.y / 2,
                                  std::llround(k.z) + shape.z / 2);
    for (Index channel = 0; channel < frame.channels; ++channel) {
      grid[channel * voxels(shape) + cell] = frame.samples.data()[channel * frame.size() + i] * scale;
    }
  }
}

void place_spokes(const Frame& frame, float scale, Complex* samples, Complex* points) {
  const Complex* from = frame.samples.data();
  std::transform(from, from + frame.channels * frame.size(), samples, [scale](Complex value) { return value * scale; });
  for (Index i = 0; i < frame.size(); ++i) {
    const Triple<double> k = frame.sampling->cycles(i);
    for (int axis = 0; axis < 3; ++axis) points[3 * i + axis] = {static_cast<float>(k[axis]), 0};
  }
}

cfl::Array blank_series(cfl::Extents extents, const ScanLayout& layout) {
  extents[cfl::time] = std::ssize(layout.frames);
  extents[cfl::slice] = std::ssize(layout.slices);
  return {extents, HostArray<Complex>(extents.elements(), Complex{0, 0})};
}

}  // namespace

void export_cfl_scan(Outputs& outputs, const std::filesystem::path& path, ScanSource& source, const ScanLayout& layout,
                     const SideInputs& inputs, const Options& options, Journal& journal) {
  const Shape& shape = layout.solved;
  const Index spoke = source.index[layout.roles.imaging.front()].kept_samples();
  cfl::Array data;
  cfl::Array points;
  Assembler assembler(source, layout, inputs, options, journal);
  for (const UnitPlan& plan : plan_units(source, layout)) {
    const WorkUnit unit = assembler.assemble(plan, false);
    for (std::size_t f = 0; f < unit.frames.size(); ++f) {
      const Frame& frame = unit.frames[f];
      const Index image = unit.slice * std::ssize(layout.frames) + unit.frame_numbers[f];
      if (layout.cartesian) {
        if (data.values.empty()) data = blank_series({shape.x, shape.y, shape.z, unit.channels}, layout);
        place_lines(frame, unit.image_scale, data.values.data() + image * data.extents.stride(cfl::time));
        continue;
      }
      if (data.values.empty()) {
        const Index length = frame.size() % spoke == 0 ? spoke : frame.size();
        data = blank_series({1, length, frame.size() / length, unit.channels}, layout);
        points = blank_series({3, length, frame.size() / length}, layout);
      }
      if (frame.size() != data.extents.stride(cfl::coil)) {
        throw Error("the images have different numbers of samples, which one .cfl array cannot hold");
      }
      place_spokes(frame, unit.image_scale, data.values.data() + image * data.extents.stride(cfl::time),
                   points.values.data() + 3 * image * frame.size());
    }
  }
  if (!layout.roles.calibration.empty() && !layout.roles.embedded_calibration) {
    journal.warn("export", "the separate calibration scan is not exported");
  }
  cfl::write(outputs.stage(path), data.extents, data.values);
  if (!layout.cartesian) cfl::write(outputs.stage(sibling(path, "_traj.cfl")), points.extents, points.values);
}

}  // namespace mrirecon

#include "io/cfl/cfl_export.hpp"

#include <algorithm>
#include <set>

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

/// Where images lie past the coils. Each axis counts the values that occur, and sets share that of repetitions.
class ImageAxes {
 public:
  explicit ImageAxes(const ScanLayout& layout) : slices_(std::ssize(layout.slices)) {
    for (const FrameKey& key : layout.frames) {
      contrasts_.insert(key.contrast);
      times_.insert(time_of(key));
      phases_.insert(key.phase);
    }
    if (contrasts_.size() * phases_.size() > 4 * layout.frames.size() / times_.size())
      throw Error("most combinations of contrast, repetition and phase are missing, so a .cfl would be mostly zeros");
  }

  [[nodiscard]] cfl::Array blank(cfl::Extents extents) const {
    extents[cfl::echo] = std::ssize(contrasts_);
    extents[cfl::time] = std::ssize(times_);
    extents[cfl::phase] = std::ssize(phases_);
    extents[cfl::slice] = slices_;
    return {extents, HostArray<Complex>(extents.elements(), Complex{0, 0})};
  }

  Complex* image_in(cfl::Array& array, Index slice, const FrameKey& key) const {
    const auto along = [&](int axis, const std::set<Index>& values, Index value) {
      return array.extents.stride(axis) * std::distance(values.begin(), values.find(value));
    };
    return array.values.data() + along(cfl::echo, contrasts_, key.contrast) + along(cfl::time, times_, time_of(key)) +
           along(cfl::phase, phases_, key.phase) + array.extents.stride(cfl::slice) * slice;
  }

 private:
  static Index time_of(const FrameKey& key) { return Index{key.set} << 16 | key.repetition; }

  Index slices_;
  std::set<Index> contrasts_;
  std::set<Index> times_;
  std::set<Index> phases_;
};

}  // namespace

void export_cfl_scan(Outputs& outputs, const std::filesystem::path& path, ScanSource& source, const ScanLayout& layout,
                     const Assembler::Settings& settings, Journal& journal) {
  const Shape& shape = layout.solved;
  const Index spoke = source.index[layout.roles.imaging.front()].kept_samples();
  const ImageAxes axes(layout);
  cfl::Array data;
  cfl::Array points;
  Assembler assembler(source, layout, settings, journal);
  for (const BatchPlan& plan : plan_batches(source, layout)) {
    const Batch batch = assembler.assemble(plan, assembler.whitening());
    for (std::size_t f = 0; f < batch.frames.size(); ++f) {
      const Frame& frame = batch.frames[f];
      const auto image_in = [&](cfl::Array& array) { return axes.image_in(array, batch.slice, batch.labels[f].key); };
      if (layout.cartesian) {
        if (data.values.empty()) data = axes.blank({shape.x, shape.y, shape.z, batch.channels});
        place_lines(frame, batch.image_scale, image_in(data));
        continue;
      }
      if (data.values.empty()) {
        const Index length = frame.size() % spoke == 0 ? spoke : frame.size();
        data = axes.blank({1, length, frame.size() / length, batch.channels});
        points = axes.blank({3, length, frame.size() / length});
      }
      if (frame.size() != data.extents.stride(cfl::coil)) {
        throw Error("the images have different numbers of samples, which one .cfl array cannot hold");
      }
      place_spokes(frame, batch.image_scale, image_in(data), image_in(points));
    }
  }
  if (!layout.roles.calibration.empty() && !layout.roles.embedded_calibration) {
    journal.warn("export", "the separate calibration scan is not exported");
  }
  cfl::write(outputs.stage(path), data.extents, data.values, outputs.origin());
  if (!layout.cartesian)
    cfl::write(outputs.stage(sibling(path, "_traj.cfl")), points.extents, points.values, outputs.origin());
}

}  // namespace mrirecon

#include "engine/deliver.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {
namespace {

/// A grid that misses the centre of k-space leaves a phase that rises across the image.
void remove_k_offset(std::span<Complex> images, const Shape& matrix, const Vector& offset) {
  for (Index i = 0; offset != Vector{} && i < std::ssize(images); ++i) {
    const Shape voxel = position_in(matrix, i % voxels(matrix));
    const Shape x{voxel.x - matrix.x / 2, voxel.y - matrix.y / 2, voxel.z - matrix.z / 2};
    images[i] =
        images[i] * phasor(dot(offset, {static_cast<double>(x.x), static_cast<double>(x.y), static_cast<double>(x.z)}));
  }
}

/// The place of one of a batch's images among the frames of its series.
Index frame_of(const Series& series, const Batch& batch, const Images& solved, Index image) {
  FrameKey key = batch.labels[solved.contrasts.empty() ? image / batch.slices : 0].key;
  if (series.fits_contrasts || !solved.contrasts.empty())
    key.contrast = solved.contrasts.empty() ? 0 : solved.contrasts[image];
  return std::ranges::lower_bound(series.frames, key) - series.frames.begin();
}

}  // namespace

void deliver(const Job& job, const Batch& batch, Index number, Images solved, const Sink& sink) {
  const Shape& matrix = job.layout.grid.image;
  std::vector<Complex>& images = solved.values;
  if (batch.shape != matrix) images = resize_about_centre(images, batch.shape, matrix);
  for_each(*open_cpu(), std::ssize(images), 1, vector::Scale{images.data(), solved.scale});
  if (!all_finite(images))
    throw Error("an image of slice {} came out not finite; check the scale of the samples and coil maps", batch.slice);
  const Series& series = job.series()[number];
  if (series.values == Values::complex) remove_k_offset(images, matrix, job.layout.k_offset);
  const std::vector<Index> slices = job.layout.group_of(batch.slice);
  for (Index i = 0; i < std::ssize(images) / voxels(matrix); ++i) {
    const Index frame = solved.frames.empty() ? frame_of(series, batch, solved, i) : solved.frames[i / batch.slices];
    sink.on_image(number, slices[i % batch.slices], frame,
                  std::span(images).subspan(i * voxels(matrix), voxels(matrix)));
  }
}

}  // namespace mrirecon

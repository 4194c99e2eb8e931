#include <NrrdIO.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "io/files.hpp"
#include "io/images/stored_image.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

using OwnedNrrd = std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)>;

OwnedNrrd load_nrrd(const std::filesystem::path& path, bool with_data) {
  // The library keeps its messages in one list for all threads.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  OwnedNrrd nrrd(nrrdNew(), nrrdNuke);
  const std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state(nrrdIoStateNew(), nrrdIoStateNix);
  state->skipData = with_data ? 0 : 1;
  if (nrrdLoad(nrrd.get(), path.c_str(), state.get()) == 0 && nrrd->type != nrrdTypeBlock) return nrrd;
  biffDone(NRRD);
  throw Error("{} is not an NRRD image of numbers, or is truncated or damaged", path.string());
}

/// The part that each of a file's axes plays, with the distance between its elements.
struct NrrdAxes {
  explicit NrrdAxes(const Nrrd& nrrd) {
    double stride = 1;
    for (unsigned number = 0; number < nrrd.dim; stride *= static_cast<double>(nrrd.axis[number++].size)) {
      const NrrdAxisInfo& axis = nrrd.axis[number];
      const bool is_spatial = nrrd.spaceDim > 0 ? std::isfinite(axis.spaceDirection[0])
                                                : axis.kind == nrrdKindUnknown || nrrdKindIsDomain(axis.kind) != 0;
      auto& part = axis.kind == nrrdKindComplex && complex.empty() ? complex
                   : is_spatial && space.size() < 3                ? space
                                                                   : further;
      part.push_back({&axis, static_cast<Index>(std::min(stride, 1e18))});
    }
    values = stride / (complex.empty() ? 1 : 2);
  }

  struct Axis {
    const NrrdAxisInfo* info;
    Index stride;
  };
  std::vector<Axis> space;
  std::vector<Axis> complex;
  std::vector<Axis> further;
  double values;
};

std::optional<StoredImage::Affine> affine_of(const Nrrd& nrrd, const NrrdAxes& axes) {
  if (nrrd.space == nrrdSpaceUnknown || nrrd.spaceDim < 3 || axes.space.size() < 2) return std::nullopt;
  const bool is_ras = nrrd.space == nrrdSpaceRightAnteriorSuperior || nrrd.space == nrrdSpaceRightAnteriorSuperiorTime;
  const bool is_las = nrrd.space == nrrdSpaceLeftAnteriorSuperior || nrrd.space == nrrdSpaceLeftAnteriorSuperiorTime;
  const auto in_lps = [&](const double* v) {
    return Vector{is_ras ? -v[0] : v[0], is_ras || is_las ? -v[1] : v[1], v[2]};
  };
  StoredImage::Affine affine{std::isfinite(nrrd.spaceOrigin[0]) ? in_lps(nrrd.spaceOrigin) : Vector{}, {}};
  for (int axis = 0; axis < std::ssize(axes.space); ++axis)
    affine.steps_mm[axis] = in_lps(axes.space[axis].info->spaceDirection);
  if (const Vector normal = cross(affine.steps_mm.x, affine.steps_mm.y); axes.space.size() == 2)
    affine.steps_mm.z = step({}, 1 / distance(normal, {}), normal);
  return affine;
}

}  // namespace

StoredImage read_stored_nrrd(const std::filesystem::path& path, Content content) {
  check_readable(path);
  OwnedNrrd nrrd = load_nrrd(path, false);
  const NrrdAxes promised(*nrrd);
  const bool has_one_frame =
      std::ranges::all_of(promised.further, [](const auto& axis) { return axis.info->size == 1; });
  check_content(path, content, promised.values, promised.complex.empty() && has_one_frame);

  nrrd = load_nrrd(path, true);
  const NrrdAxes axes(*nrrd);
  StoredImage image{{1, 1, 1}, 1, std::vector<float>(std::llround(axes.values)), affine_of(*nrrd, axes)};
  for (int axis = 0; axis < std::ssize(axes.space); ++axis)
    image.shape[axis] = static_cast<Index>(axes.space[axis].info->size);
  image.frames = std::ssize(image.values) / voxels(image.shape);
  const auto stored = [&](Index element) { return nrrdFLookup[nrrd->type](nrrd->data, element); };
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    Index element = 0;
    std::size_t rest = i;
    for (const auto* part : {&axes.space, &axes.further}) {
      for (const NrrdAxes::Axis& axis : *part)
        element += axis.stride * static_cast<Index>(std::exchange(rest, rest / axis.info->size) % axis.info->size);
    }
    image.values[i] = axes.complex.empty() ? stored(element)
                                           : std::hypot(stored(element), stored(element + axes.complex.front().stride));
  }
  return image;
}

}  // namespace mrirecon

#include <algorithm>
#include <bit>

#include "image_state.hpp"
#include "io/images/series.hpp"
#include "io/mrd/wire.hpp"
#include "io/utf8.hpp"

namespace mrirecon::v1 {

Image::State::State(const Series& series, const Geometry& volume, std::vector<ImageLabel> all_labels)
    : name(series.name),
      units(series.units),
      kind(series.values),
      geometry(volume),
      labels(std::move(all_labels)),
      slices(volume.matrix.z / labels.front().geometry.matrix.z),
      frames(std::ssize(labels) / slices),
      floats(frames * voxels(volume.matrix) * (kind == Values::complex ? 2 : 1)) {}

void Image::State::set(Index frame, Index slice, std::span<const mrirecon::Complex> image) {
  const HostArray<float> stored = stored_values(image, kind);
  std::ranges::copy(stored, floats.begin() + (frame * slices + slice) * std::ssize(stored));
}

const ImageLabel& Image::State::label(Index frame, Index plane) const {
  if (frame < 0 || frame >= frames || plane < 0 || plane >= geometry.matrix.z)
    throw Error(fmt::format("the image has no plane {} in a frame {}", plane, frame));
  return labels[frame * slices + plane * slices / geometry.matrix.z];
}

std::string Image::name() const { return Access::state(*this).name; }

std::string Image::units() const { return Access::state(*this).units; }

std::array<std::int64_t, 4> Image::shape() const {
  const State& state = Access::state(*this);
  return {state.geometry.matrix.x, state.geometry.matrix.y, state.geometry.matrix.z, state.frames};
}

bool Image::is_complex() const { return Access::state(*this).kind == Values::complex; }

std::span<const float> Image::values() const {
  if (is_complex()) throw Error("the image is complex; use complex_values()");
  return state_->floats;
}

std::span<const Complex> Image::complex_values() const {
  if (!is_complex()) throw Error("the image is real; use values(), or set the option complex");
  return {reinterpret_cast<const Complex*>(state_->floats.data()), state_->floats.size() / 2};
}

std::array<std::array<double, 4>, 4> Image::voxel_to_lps() const { return matrix_of(Access::state(*this).geometry); }

std::array<std::array<double, 4>, 4> matrix_of(const Geometry& geometry) {
  std::array<std::array<double, 4>, 4> rows{};
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis) rows[row][axis] = geometry.voxel_mm[axis] * geometry.directions[axis][row];
    rows[row][3] = geometry.position_of({0, 0, 0})[row];
  }
  rows[3][3] = 1;
  return rows;
}

int Image::counter(Counter which, std::int64_t frame, std::int64_t plane) const {
  return counter_of(Access::state(*this).label(frame, plane).readout.counters, which);
}

int counter_of(const Counters& counters, Counter which) {
  return std::array{counters.slice, counters.contrast, counters.phase, counters.repetition, counters.set}.at(
      static_cast<std::size_t>(which));
}

std::array<std::byte, 198> Image::mrd_header(std::int64_t frame, std::int64_t plane) const {
  const State& state = Access::state(*this);
  const ImageLabel& label = state.label(frame, plane);
  wire::Image header = wire::pack(label, state.kind);
  header.image_series_index = state.series_number;
  header.image_index = state.earlier + (&label - state.labels.data()) + 1;
  return std::bit_cast<std::array<std::byte, 198>>(header);
}

std::vector<Image> Result::images() const { return Access::state(*this).images; }

std::vector<std::string> Result::warnings() const { return Access::state(*this).warnings; }

std::string Result::report() const { return Access::state(*this).report; }

std::vector<std::string> warnings_of(const Journal& journal) {
  std::vector<std::string> texts;
  texts.reserve(journal.warnings.size());
  for (const auto& warning : journal.warnings) texts.push_back(valid_utf8(warning.second));
  return texts;
}

Result make_result(std::vector<Image> images, const Journal& journal, std::string report) {
  using State = Access::State<Result>;
  return Access::wrap<Result>(
      std::make_shared<State>(State{std::move(images), warnings_of(journal), std::move(report)}));
}

}  // namespace mrirecon::v1

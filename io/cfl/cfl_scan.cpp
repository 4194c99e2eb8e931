#include "io/cfl/cfl_scan.hpp"

#include <algorithm>
#include <limits>

#include "io/cfl/cfl.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

constexpr Index most_per_counter = std::numeric_limits<std::uint16_t>::max();

void check_axes(const cfl::Extents& extents, bool with_trajectory) {
  for (int axis = cfl::coil; axis < 16; ++axis) {
    const bool known = axis == cfl::coil || axis == cfl::echo || axis == cfl::time || axis == cfl::phase ||
                       axis == cfl::slice || axis == cfl::average;
    const Index most = axis == cfl::coil ? limits::channels : known ? most_per_counter : 1;
    if (extents[axis] > most)
      throw Error("dimension {} of the k-space has {} entries, and the limit is {}", axis, extents[axis], most);
  }
  if (!with_trajectory && std::max({extents[0], extents[1], extents[2]}) > limits::matrix_axis) {
    throw Error("the matrix of {} x {} x {} is too large; a non-Cartesian scan needs --trajectory", extents[0],
                extents[1], extents[2]);
  }
}

void check_trajectory(const cfl::Extents& points, const cfl::Extents& data) {
  bool matches =
      points[0] == 3 && data[0] == 1 && points[1] == data[1] && points[2] == data[2] && points[cfl::coil] == 1;
  for (int axis = cfl::coil + 1; axis < 16; ++axis)
    matches = matches && (points[axis] == 1 || points[axis] == data[axis]);
  if (!matches) {
    throw Error(
        "the trajectory is {} x {} x {} and the k-space {} x {} x {}; they must be 3 and 1 by the same samples "
        "and spokes, and agree past the coils",
        points[0], points[1], points[2], data[0], data[1], data[2]);
  }
}

Shape span_of(std::span<const Complex> points) {
  Triple<float> reach{};
  for (Index i = 0; i < std::ssize(points); ++i) {
    float& along = reach[static_cast<int>(i % 3)];
    along = std::max(along, std::min(std::abs(points[i].re), 1e6F));
  }
  // A few spokes do not reach equally far along every axis, although they sample a disc or a ball.
  const float longest = std::max({reach.x, reach.y, reach.z});
  Shape matrix{};
  for (int axis = 0; axis < 3; ++axis) {
    const float along = reach[axis] > 0.9F * longest ? longest : reach[axis];
    matrix[axis] = std::max<Index>(1, 2 * std::llround(std::ceil(along - 1e-3F)));
  }
  return matrix;
}

class CflScan final : public ScanSource {
 public:
  CflScan(cfl::Reader data, std::optional<cfl::Array> points, const std::optional<Shape>& matrix)
      : data_(std::move(data)), points_(std::move(points)) {
    const cfl::Extents& extents = data_.extents();
    check_axes(extents, points_.has_value());
    if (points_) check_trajectory(points_->extents, extents);
    EncodingSpace& space = header.encodings.emplace_back();
    const Shape size = !points_ ? Shape{extents[0], extents[1], extents[2]}
                       : matrix ? *matrix
                                : span_of(points_->values);
    space.encoded = {size, {static_cast<double>(size.x), static_cast<double>(size.y), static_cast<double>(size.z)}};
    space.recon = space.encoded;
    space.trajectory = points_ ? "other" : "cartesian";
    header.trajectory_units = TrajectoryUnits::cycles_per_fov;
    // Short lines cost more in calls to the system than in bytes.
    if (readout_length() < 256) whole_ = data_.read_whole();
    for (Index first = 0; first < extents.elements(); first += extents.stride(cfl::coil + 1)) add_image(first, size);
    if (!points_ && size.x == 1 && std::ssize(index) >= voxels(size)) {
      warnings["trajectory"] =
          "the k-space has one sample along x and is read as a Cartesian plane; if it holds spokes or spirals, give "
          "--trajectory";
    }
  }

  Acquisition fetch(Index i, ReadoutBuffer& buffer) override {
    const Acquisition readout = buffer.fit(index[i]);
    const Index length = index[i].samples;
    for (Index channel = 0; channel < index[i].channels; ++channel)
      read_line(starts_[i].sample, channel, std::span(buffer.samples).subspan(channel * length, length));
    for (Index j = 0; j < std::ssize(buffer.trajectory); ++j)
      buffer.trajectory[j] = points_->values[starts_[i].point + j].re;
    return readout;
  }

 private:
  [[nodiscard]] Index readout_length() const {
    const cfl::Extents& extents = data_.extents();
    return !points_ ? extents[0] : extents[1] > 16 ? std::min(extents[1], most_per_counter) : 4096;
  }

  /// Makes readouts of the [x, y, z, coil] array that starts at element `first`.
  void add_image(Index first, const Shape& matrix) {
    const cfl::Extents& extents = data_.extents();
    const auto along = [&](int axis) {
      return static_cast<std::uint16_t>(first / extents.stride(axis) % extents[axis]);
    };
    AcquisitionHeader head{};
    head.channels = extents[cfl::coil];
    head.trajectory_columns = points_ ? 3 : 0;
    head.directions = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    head.position_mm.z = static_cast<float>(along(cfl::slice) * matrix.z);
    head.counters = {
        0, 0, along(cfl::average), along(cfl::slice), along(cfl::echo), along(cfl::phase), along(cfl::time), 0};
    Index first_point = 0;
    for (int axis = cfl::coil + 1; points_ && axis < 16; ++axis) {
      first_point += along(axis) % points_->extents[axis] * points_->extents.stride(axis);
    }

    const Index total = extents.stride(cfl::coil);
    const Index length = readout_length();
    std::vector<std::uint8_t> blank(ceil_div(total, length));
    in_parallel<std::vector<Complex>>(std::ssize(blank), [&](std::vector<Complex>& line, Index i) {
      line.resize(std::min(length, total - i * length));
      blank[i] = is_blank(first + i * length, line) ? 1 : 0;
    });
    for (Index offset = 0; offset < total; offset += length) {
      head.samples = std::min(length, total - offset);
      if (blank[offset / length] != 0) continue;
      if (!points_) {
        head.counters.line = offset / length % extents[1];
        head.counters.partition = offset / length / extents[1];
      }
      index.push_back(head);
      starts_.push_back({first + offset, first_point + 3 * offset});
    }
  }

  void read_line(Index first, Index channel, std::span<Complex> line) const {
    first += channel * data_.extents().stride(cfl::coil);
    if (whole_.empty()) return data_.read(first, line);
    std::copy_n(whole_.begin() + first, line.size(), line.begin());
  }

  [[nodiscard]] bool is_blank(Index first, std::span<Complex> line) const {
    for (Index channel = 0; channel < data_.extents()[cfl::coil]; ++channel) {
      read_line(first, channel, line);
      if (std::ranges::any_of(line, [](Complex value) { return value.re != 0 || value.im != 0; })) return false;
    }
    return true;
  }

  struct Start {
    Index sample;
    Index point;
  };
  cfl::Reader data_;
  HostArray<Complex> whole_;
  std::optional<cfl::Array> points_;
  std::vector<Start> starts_;
};

}  // namespace

std::unique_ptr<ScanSource> open_cfl_scan(const std::filesystem::path& path, const std::filesystem::path& trajectory,
                                          const std::optional<Shape>& matrix) {
  return std::make_unique<CflScan>(cfl::Reader(path),
                                   trajectory.empty() ? std::nullopt : std::optional(cfl::read(trajectory)), matrix);
}

}  // namespace mrirecon

#include "recon/scan/opposite.hpp"

#include <algorithm>

#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

class JoinedScans final : public ScanSource {
 public:
  JoinedScans(std::unique_ptr<ScanSource> first, std::unique_ptr<ScanSource> second)
      : first_(std::move(first)), second_(std::move(second)) {
    header = first_->header;
    index = first_->index;
    warnings = first_->warnings;
    warnings.insert(second_->warnings.begin(), second_->warnings.end());
    choices = first_->choices;
    const AcquisitionHeader& usual = first_imaging(*first_);
    compare(usual, first_imaging(*second_));
    add_second(usual.encoding_space);
  }

  Acquisition fetch(Index readout, ReadoutBuffer& buffer) override {
    const Index own = std::ssize(first_->index);
    const Acquisition stored =
        readout < own ? first_->fetch(readout, buffer) : second_->fetch(taken_[readout - own], buffer);
    return {index[readout], stored.trajectory, stored.samples};
  }

 private:
  static const AcquisitionHeader& first_imaging(const ScanSource& scan) {
    const auto found = std::ranges::find_if(scan.index, is_imaging);
    if (found == scan.index.end() || found->encoding_space >= scan.header.encodings.size())
      throw Error("one of the two scans of --opposite has no imaging readouts");
    return *found;
  }

  static void require(bool are_alike, const char* what) {
    if (!are_alike) throw Error("the scan of --opposite differs from the first in its {}", what);
  }

  void compare(const AcquisitionHeader& one, const AcquisitionHeader& other) const {
    const EncodingSpace& a = header.encodings[one.encoding_space];
    const EncodingSpace& b = second_->header.encodings[other.encoding_space];
    if (one.trajectory_columns > 0 || other.trajectory_columns > 0 || a.encoded.matrix.z > 1)
      throw Error("--opposite is for 2D EPI whose lines are placed by their counters");
    require(one.channels == other.channels, "channels");
    require(a.encoded.matrix == b.encoded.matrix && distance(a.encoded.fov_mm, b.encoded.fov_mm) < 0.1 &&
                a.centre_line == b.centre_line,
            "matrix or field of view");
    require(one.samples == other.samples && one.dwell_us == other.dwell_us &&
                header.line_spacing_ms(one.encoding_space) == second_->header.line_spacing_ms(other.encoding_space),
            "readouts or their spacing");
    const auto is_as_far = [](double x, double y) { return std::abs(std::abs(x) - std::abs(y)) <= 1e-3 * std::abs(x); };
    require(a.simultaneous_slices == b.simultaneous_slices && a.caipi_shift == b.caipi_shift &&
                is_as_far(a.kz_step_per_mm, b.kz_step_per_mm) &&
                std::ranges::equal(a.slice_offsets_mm, b.slice_offsets_mm, is_as_far),
            "multiband factor, spacing or shift");
    require(header.echo_times_ms == second_->header.echo_times_ms, "echo time");
    require(distance(header.table_offset_mm, second_->header.table_offset_mm) < 0.5, "table position");
    const auto& table = second_->header.diffusion;
    const auto is_same = [](const DiffusionWeighting& x, const DiffusionWeighting& y) {
      const double alignment = std::abs(dot(x.direction, y.direction));
      return (!x.is_weighted() && !y.is_weighted()) ||
             (std::abs(x.b_value - y.b_value) < 0.03 * x.b_value &&
              alignment >= 0.999 * distance(x.direction, {}) * distance(y.direction, {}));
    };
    require(header.diffusion_counter == second_->header.diffusion_counter &&
                std::ranges::equal(table, header.diffusion, is_same),
            "diffusion table");
    if (header.diffusion_counter == "average")
      throw Error("--opposite cannot take diffusion weightings that are counted as averages");
  }

  void add_second(std::uint16_t encoding_space) {
    std::map<std::uint16_t, AcquisitionHeader> slices;
    Index averages = 0;
    for (const AcquisitionHeader& readout : index) {
      if (!is_imaging(readout)) continue;
      slices.emplace(readout.counters.slice, readout);
      averages = std::max<Index>(averages, readout.counters.average + 1);
    }
    // Lines are counted from a whole matrix further on, so that a mirrored one has a counter too.
    EncodingSpace& space = header.encodings[encoding_space];
    const Index lines = std::clamp<Index>(space.encoded.matrix.y, 0, UINT16_MAX / 4);
    const Index centre = space.centre_line.value_or(0) > 0 ? space.centre_line.value_or(0) : lines / 2;
    for (Index i = 0; i < std::ssize(second_->index); ++i) {
      AcquisitionHeader readout = second_->index[i];
      if (is_reference(readout) || !(is_imaging(readout) || readout.has_any(Flag::phase_correction))) continue;
      require(slices.contains(readout.counters.slice), "slices");
      turn_like(slices.at(readout.counters.slice), centre, readout);
      readout.counters.average += averages;
      readout.encoding_space = encoding_space;
      index.push_back(readout);
      taken_.push_back(i);
    }
    for (AcquisitionHeader& readout : index) {
      if (readout.encoding_space != encoding_space) continue;
      readout.counters.line += lines;
      if (header.is_siemens() && readout.counters.user[5] > 0) readout.counters.user[5] += lines;
    }
    space.centre_line = centre + lines;
    space.limits.average += averages;
  }

  static void turn_like(const AcquisitionHeader& model, Index centre_line, AcquisitionHeader& readout) {
    const auto cosine = [&](int axis) {
      return dot(to_vector(model.directions[axis]), to_vector(readout.directions[axis]));
    };
    require(distance(to_vector(model.position_mm), to_vector(readout.position_mm)) < 0.5, "slice positions");
    require(model.directions == readout.directions || (std::abs(cosine(0)) > 0.9999 && std::abs(cosine(1)) > 0.9999),
            "orientation, by more than a reversal of its axes");
    if (cosine(0) < 0) readout.flags ^= bit(Flag::reversed);
    if (cosine(1) < 0) readout.counters.line = 2 * centre_line - readout.counters.line;
    readout.directions = model.directions;
  }

  std::unique_ptr<ScanSource> first_;
  std::unique_ptr<ScanSource> second_;
  /// The readouts of the second that follow those of the first.
  Readouts taken_;
};

}  // namespace

std::unique_ptr<ScanSource> join_opposite_scans(std::unique_ptr<ScanSource> scan,
                                                std::unique_ptr<ScanSource> opposite) {
  auto joined = std::make_unique<JoinedScans>(std::move(scan), std::move(opposite));
  Readouts first_image;
  for (Index i = 0; i < std::ssize(joined->index); ++i) {
    if (!is_imaging(joined->index[i])) continue;
    const Counters& own = joined->index[i].counters;
    const Counters& first = joined->index[first_image.empty() ? i : first_image.front()].counters;
    if (own.slice == first.slice && FrameKey::of(own) == FrameKey::of(first)) first_image.push_back(i);
  }
  if (!has_opposite_blips(*joined, split_into_shots(*joined, first_image)))
    throw Error("the scan of --opposite crosses k-space the same way as the first");
  return joined;
}

}  // namespace mrirecon

#include "io/twix/blocks.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::twix {
namespace {

/// Where the fields of a block's header lie. The counters and what follows them come a fixed way after the flags.
struct HeaderLayout {
  std::size_t bytes;
  /// VB repeats the whole header before each channel, and so has none for the block.
  std::size_t bytes_before_channels;
  std::uint8_t channel_header_bytes;
  std::size_t flags;
  std::size_t ice_parameters;
  std::size_t position;
};
constexpr HeaderLayout vb_layout{128, 0, 128, 20, 80, 96};
constexpr HeaderLayout vd_layout{192, 192, 32, 40, 128, 100};

enum Bit {
  end_of_measurement = 0,
  real_time_feedback = 1,
  high_priority_feedback = 2,
  physiology = 5,
  raw_data_correction = 10,
  last_in_repetition = 11,
  stabilisation_reference = 14,
  stabilisation = 15,
  ghost_navigator = 21,
  reference = 22,
  reference_and_image = 23,
  reflected = 24,
  noise = 25,
  single_band_reference = 38,
  single_band_navigator = 39,
  dummy = 51
};

bool has(std::uint64_t flags, Bit which) { return (flags >> which & 1U) != 0; }

std::uint64_t mrd_flags(std::uint64_t flags) {
  constexpr std::pair<Bit, Flag> table[] = {{real_time_feedback, Flag::real_time_feedback},
                                            {high_priority_feedback, Flag::high_priority_feedback},
                                            {last_in_repetition, Flag::last_in_repetition},
                                            {stabilisation_reference, Flag::phase_stabilisation_reference},
                                            {stabilisation, Flag::phase_stabilisation},
                                            {ghost_navigator, Flag::phase_correction},
                                            {reference, Flag::calibration_only},
                                            {reference_and_image, Flag::calibration_and_imaging},
                                            {reflected, Flag::reversed},
                                            {noise, Flag::noise},
                                            {single_band_reference, Flag::calibration_only},
                                            {single_band_navigator, Flag::calibration_only},
                                            {single_band_navigator, Flag::phase_correction},
                                            {dummy, Flag::dummy}};
  std::uint64_t converted = 0;
  for (const auto& row : table) converted |= has(flags, row.first) ? bit(row.second) : 0;
  if (has(flags, reference_and_image)) converted &= ~bit(Flag::calibration_only);
  return converted;
}

AcquisitionHeader unpack(const char* bytes, const HeaderLayout& layout) {
  const auto word = [&](std::size_t number) { return value_at<std::uint16_t>(bytes, layout.flags + 8 + 2 * number); };
  const auto q = value_at<std::array<float, 4>>(bytes, layout.position + 12);
  const Triple<Vector> columns = rotation_of(q[0], {q[1], q[2], q[3]});
  AcquisitionHeader readout{
      .flags = mrd_flags(value_at<std::uint64_t>(bytes, layout.flags)),
      .samples = word(0),
      .channels = word(1),
      .discard_pre = word(16),
      .discard_post = word(17),
      .centre_sample = word(18),
      .position_mm = value_at<Triple<float>>(bytes, layout.position),
      .directions = {to_floats(columns.y), to_floats(columns.x), to_floats(columns.z)},
      .counters = {.line = word(2),
                   .partition = word(5),
                   .average = word(3),
                   .slice = word(4),
                   .contrast = word(6),
                   .phase = word(7),
                   .repetition = word(8),
                   .set = word(9),
                   .segment = word(10),
                   .user = {word(11), word(12), word(13), word(14), word(15), word(24), word(25), 0}},
      .measurement = value_at<std::uint32_t>(bytes, 4),
      .time_stamp = value_at<std::uint32_t>(bytes, 12),
      .physiology_stamps = {value_at<std::uint32_t>(bytes, 16), 0, 0}};
  for (int axis = 0; axis < 3 && layout.bytes_before_channels > 0; ++axis)
    readout.table_position[axis] = static_cast<float>(value_at<std::int32_t>(bytes, 24 + 4 * axis)) / 1000;
  return readout;
}

}  // namespace

BlockIndex index_blocks(const File& file, const Measurement& measurement) {
  const HeaderLayout& layout = measurement.is_vb ? vb_layout : vd_layout;
  const std::uint64_t end = std::min(measurement.end, file.size());
  BlockIndex index;
  std::vector<std::size_t> single_bands;
  bool has_reference = false;
  std::array<char, vd_layout.bytes> bytes{};
  for (std::uint64_t offset = first_block(file, measurement); offset + layout.flags + 8 <= end;) {
    bytes.fill(0);
    file.read(offset, bytes.data(), std::min(layout.bytes, end - offset));
    const auto flags = value_at<std::uint64_t>(bytes.data(), layout.flags);
    if ((index.is_whole = has(flags, end_of_measurement)) || offset + layout.bytes > end) break;
    if (has(flags, physiology)) {
      constexpr std::uint32_t length_bits = (1U << 25U) - 1;
      const std::uint32_t length = value_at<std::uint32_t>(bytes.data(), 0) & length_bits;
      if (length < layout.bytes)
        throw Error("the Siemens file is damaged: a block of physiological data has no length");
      offset += length;
      continue;
    }
    const AcquisitionHeader readout = unpack(bytes.data(), layout);
    // An aborted scan leaves zeros where its blocks would have been.
    if (readout.values() == 0) break;
    if (readout.channels > limits::channels) {
      throw Error("readout {} of the Siemens file has {} channels, and the limit is {}", index.readouts.size(),
                  readout.channels, limits::channels);
    }
    if (std::ssize(index.readouts) == limits::acquisitions)
      throw Error("the Siemens file is past the limit of {} readouts", limits::acquisitions);
    const std::uint64_t start = offset + layout.bytes_before_channels;
    offset = start + readout.channels * layout.channel_header_bytes + readout.values() * sizeof(Complex);
    if (offset > end) break;
    has_reference = has_reference || has(flags, reference);
    if (!has(flags, reference) && (has(flags, single_band_reference) || has(flags, single_band_navigator)))
      single_bands.push_back(index.readouts.size());
    index.readouts.push_back(readout);
    index.blocks.push_back({start, readout.channels, layout.channel_header_bytes, has(flags, raw_data_correction)});
    index.ice_parameters.push_back(value_at<IceParameters>(bytes.data(), layout.ice_parameters));
  }
  // With in-plane acceleration the single-band references skip lines too, and the in-plane ones serve in their place.
  for (const std::size_t number : has_reference ? single_bands : std::vector<std::size_t>())
    index.readouts[number].flags = bit(Flag::dummy);
  return index;
}

void read_block(const File& file, const Block& block, Index samples, std::vector<Complex>& values) {
  values.resize(block.channels * samples);
  file.read_rows(block.offset + block.channel_header_bytes, values.data(), block.channels, samples * sizeof(Complex),
                 block.channel_header_bytes);
}

}  // namespace mrirecon::twix

#include "io/twix/twix_file.hpp"

#include <algorithm>
#include <numeric>

#include "io/mrd/xml.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/twix/header.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/shortfall.hpp"

namespace mrirecon::twix {
namespace {

/// A noise scan has a dwell time of its own, which the protocol does not state.
float noise_dwell_us(const Protocol& protocol, const Measurement& measurement, Index samples, bool is_adjustment) {
  if (is_adjustment) return protocol.yaps.text("tProtocolName") == "AdjQuietCoilSens" ? 4 : 5;
  if (protocol.meas.text("DICOM", "SoftwareVersions").find("XA") != std::string::npos) return 5;
  // Elsewhere the readout lasts 7.68 ms, which is 130 Hz for each sample.
  const auto count = static_cast<float>(samples);
  return measurement.is_vb ? 1e6F / 130 / count : std::round(76800 / count) / 10;
}

/// For each of the scan's channels, its number among an adjustment's. It is empty if one is missing there.
std::vector<Index> match_channels(const std::vector<std::string>& names, Index channels,
                                  const std::vector<std::string>& adjusted, Index adjusted_channels) {
  std::vector<Index> numbers(channels);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (std::ssize(names) != channels || std::ssize(adjusted) != adjusted_channels ||
      std::set(names.begin(), names.end()).size() < names.size())
    return channels == adjusted_channels ? numbers : std::vector<Index>();
  for (Index& number : numbers) {
    number = std::ranges::find(adjusted, names[number]) - adjusted.begin();
    if (number == adjusted_channels) return {};
  }
  return numbers;
}

class TwixFile final : public ScanSource {
 public:
  TwixFile(File file, std::span<const Measurement> earlier, const Measurement& measurement, const Protocol& protocol,
           bool has_sequence)
      : file_(std::move(file)) {
    BlockIndex own = index_blocks(file_, measurement);
    const std::string fault = fmt::format(
        "the Siemens file is truncated: it ends after {} readouts, without its last block", own.readouts.size());
    if (own.readouts.empty()) throw Error("{}", own.is_whole ? "the measurement has no readouts" : fault);
    const auto first = std::ranges::find_if(own.readouts, is_imaging);
    const std::uint16_t channels = (first == own.readouts.end() ? own.readouts.front() : *first).channels;

    describe_study(protocol, header);
    header.details["measurementID"] = std::to_string(own.readouts.front().measurement);
    if (auto names = protocol.coil_names(); names.size() == channels) header.coil_names = std::move(names);
    if (has_sequence) {
      header.encodings = {{.recon = {{},
                                     {protocol.yaps.number("sSliceArray.asSlice[0].dReadoutFOV"),
                                      protocol.yaps.number("sSliceArray.asSlice[0].dPhaseFOV"),
                                      protocol.yaps.number("sSliceArray.asSlice[0].dThickness")}}}};
    } else {
      // A measurement of noise alone serves --noise, whatever its protocol says.
      if (first != own.readouts.end()) refuse_unreadable_kinds(protocol, own);
      describe_encoding(protocol, own, header);
      if (!describe_diffusion(protocol, own, header))
        warnings["diffusion"] = "the protocol has diffusion weightings, but the readouts give no table of them";
    }
    rewrite_xml_header(header, channels);

    const auto dwell_us = static_cast<float>(protocol.yaps.number("sRXSPEC.alDwellTime[0]") / 1000);
    const bool is_adjustment = protocol.yaps.text("tProtocolName").starts_with("Adj");
    for (AcquisitionHeader& readout : own.readouts) {
      readout.dwell_us = readout.has_any(Flag::noise)
                             ? noise_dwell_us(protocol, measurement, readout.samples, is_adjustment)
                             : dwell_us;
    }
    find_corrections(protocol, own, channels);
    // The scanner flags the end of every repetition alike.
    const auto flagged = std::find_if(own.readouts.rbegin(), own.readouts.rend(), [](const AcquisitionHeader& readout) {
      return is_imaging(readout) || readout.has_any(Flag::last_in_repetition);
    });
    if (own.is_whole && flagged != own.readouts.rend() && flagged->has_any(Flag::last_in_repetition))
      std::find_if(flagged, own.readouts.rend() - 1, is_imaging)->flags |= bit(Flag::last_in_measurement);

    index = std::move(own.readouts);
    blocks_ = std::move(own.blocks);
    if (!own.is_whole && !has_sequence) keep_only(keep_repetitions(*this, whole_repetitions(*this), fault), blocks_);
    add_noise(earlier, channels);
  }

  Acquisition fetch(Index i, ReadoutBuffer& buffer) override {
    const Block& block = blocks_[i];
    const Index samples = index[i].samples;
    read_block(file_, block, samples, buffer.samples);
    if (block.is_adjustment) {
      const std::vector<Complex> all = buffer.samples;
      for (Index channel = 0; channel < index[i].channels; ++channel)
        std::copy_n(all.begin() + noise_channels_[channel] * samples, samples,
                    buffer.samples.begin() + channel * samples);
    } else if (block.needs_correction && block.channels == corrections_.size()) {
      for (Index channel = 0; channel < block.channels; ++channel) {
        for (Complex& value : std::span(buffer.samples).subspan(channel * samples, samples))
          value = value * corrections_[channel];
      }
    }
    return buffer.fit(index[i]);
  }

 private:
  void find_corrections(const Protocol& protocol, const BlockIndex& own, std::size_t channels) {
    const auto flagged = std::ranges::count(own.blocks, true, &Block::needs_correction);
    if (flagged == 0) return;
    corrections_ = protocol.meas.raw_data_corrections();
    // A factor that all readouts lack only scales the channel.
    if (corrections_.size() < channels && flagged < std::ssize(own.blocks)) {
      throw Error(
          "some readouts were taken at a lower gain, but the protocol has raw data correction factors for {} of the {} "
          "channels",
          corrections_.size(), channels);
    }
    corrections_.resize(std::min(corrections_.size(), channels));
  }

  /// Takes the noise of the latest earlier measurement that has some for these channels.
  void add_noise(std::span<const Measurement> earlier, std::uint16_t channels) {
    bool has_other_noise = false;
    for (auto measurement = earlier.rbegin(); measurement != earlier.rend(); ++measurement) {
      const Protocol protocol = read_protocol(file_, *measurement);
      const std::vector<std::string> names = protocol.coil_names();
      const BlockIndex adjustment = index_blocks(file_, *measurement);
      std::vector<AcquisitionHeader> readouts;
      std::vector<Block> blocks;
      for (std::size_t i = 0; i < adjustment.readouts.size(); ++i) {
        AcquisitionHeader readout = adjustment.readouts[i];
        if (!readout.has_any(Flag::noise)) continue;
        has_other_noise = true;
        if (blocks.empty()) noise_channels_ = match_channels(header.coil_names, channels, names, readout.channels);
        if (noise_channels_.empty() || (!blocks.empty() && readout.channels != blocks.front().channels)) continue;
        readout.flags = bit(Flag::noise);
        readout.channels = channels;
        readout.dwell_us = noise_dwell_us(protocol, *measurement, readout.samples, true);
        readouts.push_back(readout);
        blocks.emplace_back(adjustment.blocks[i]).is_adjustment = true;
      }
      if (readouts.empty()) continue;
      index.insert(index.begin(), readouts.begin(), readouts.end());
      blocks_.insert(blocks_.begin(), blocks.begin(), blocks.end());
      choices["noise_from"] = fmt::format("measurement {}", earlier.rend() - measurement);
      return;
    }
    if (has_other_noise) warnings["noise"] = "the adjustment's noise scan is of other coils, and is not used";
  }

  File file_;
  std::vector<Block> blocks_;
  std::vector<Complex> corrections_;
  std::vector<Index> noise_channels_;
};

}  // namespace
}  // namespace mrirecon::twix

namespace mrirecon {

TwixScan open_twix(File file, std::optional<Index> measurement, bool has_sequence) {
  const std::vector<twix::Measurement> all = twix::list_measurements(file);
  const Index number = measurement.value_or(all.size());
  if (number < 1 || number > std::ssize(all))
    throw Error("--measurement is {}, but the file has {}, which `mrirecon info` lists", number, all.size());
  const twix::Protocol protocol = twix::read_protocol(file, all[number - 1]);
  // The interpreter records the signature where other sequences name their variant.
  std::string signature = xml::lower_case(protocol.meas.text("YAPS", "tSequenceVariant"));
  if (signature.size() != 32 || signature.find_first_not_of("0123456789abcdef") != std::string::npos) signature.clear();
  const bool is_pulseq = protocol.is_pulseq() || !signature.empty();
  auto source = std::make_unique<twix::TwixFile>(std::move(file), std::span(all).first(number - 1), all[number - 1],
                                                 protocol, has_sequence || is_pulseq);
  source->choices["measurement"] = fmt::format("{} of {}", number, all.size());
  return {std::move(source), is_pulseq, signature};
}

std::vector<std::string> measurement_names(const File& file) {
  std::vector<std::string> names;
  for (const twix::Measurement& measurement : twix::list_measurements(file))
    names.push_back(twix::read_protocol(file, measurement).yaps.text("tProtocolName"));
  return names;
}

}  // namespace mrirecon

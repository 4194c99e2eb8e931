#include "io/pulseq/sequenced_scan.hpp"

#include <algorithm>

#include "io/mrd/xml.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/pulseq/plan.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/shortfall.hpp"

namespace mrirecon::pulseq {
namespace {

/// Converters that keep the signature make a user parameter of it.
std::string recorded_signature(const ScanHeader& header) {
  for (const auto& parameter : header.user_parameters) {
    const std::string name = xml::lower_case(parameter.first);
    std::string value = xml::lower_case(parameter.second);
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    if ((has("seq") || has("md5")) && value.size() == 32 &&
        value.find_first_not_of("0123456789abcdef") == std::string::npos)
      return value;
  }
  return "";
}

/// How the stored readouts line up with the sequence's samples.
struct Pairing {
  /// The noise readouts at the start that the scanner added.
  Index skipped = 0;
  Index passes = 1;
  /// For each of the others, and then for the end: the number of its first sample.
  std::vector<Index> starts;
};

Pairing pair_samples(const ScanSource& scan, Index wanted, bool is_signed) {
  Pairing pairing;
  Index total = 0;
  Index repetitions = 1;
  for (const AcquisitionHeader& readout : scan.index) {
    total += readout.samples;
    repetitions = std::max<Index>(repetitions, readout.counters.repetition + 1);
  }
  const Index stored = total;
  // The scanner may have played the sequence several times.
  const auto fits = [&] {
    return total == wanted || (total > wanted && total % wanted == 0 && (is_signed || total / wanted == repetitions));
  };
  const auto is_noise = [&] {
    return pairing.skipped < std::ssize(scan.index) && scan.index[pairing.skipped].has_any(Flag::noise);
  };
  // An adjustment has a measurement number of its own.
  while (is_noise() && scan.index[pairing.skipped].measurement != scan.index.back().measurement)
    total -= scan.index[pairing.skipped++].samples;
  while (total > wanted && !fits() && is_noise()) total -= scan.index[pairing.skipped++].samples;
  if (!fits() && !(is_signed && total < wanted)) {
    throw Error(
        "the sequence is not the scan's, or the scan is incomplete: its ADC events take {} samples, and the scan's {} "
        "readouts have {}",
        wanted, scan.index.size(), stored);
  }
  pairing.passes = std::max<Index>(total / wanted, 1);
  pairing.starts = {0};
  for (Index i = pairing.skipped; i < std::ssize(scan.index); ++i)
    pairing.starts.push_back(pairing.starts.back() + scan.index[i].samples);
  return pairing;
}

/// An ADC event may arrive as several readouts, or several as one, but no readout straddles part of an event.
void check_boundaries(const Playback& playback, const std::vector<Index>& starts) {
  const auto is_start = [&](Index sample) {
    return sample >= starts.back() || std::ranges::binary_search(starts, sample);
  };
  for (const Window& window : playback.windows) {
    const Index end = window.first_sample + playback.adc_of(window).samples;
    const auto next = std::ranges::upper_bound(starts, window.first_sample);
    if (next != starts.end() && *next < end && !(is_start(window.first_sample) && is_start(end)))
      throw Error(
          "the sequence is not the scan's: its ADC events and the scan's readouts have as many samples, but other "
          "lengths");
  }
}

class SequencedScan final : public ScanSource {
 public:
  SequencedScan(std::unique_ptr<ScanSource> stored, Pairing pairing, Playback playback, const Habits& habits)
      : stored_(std::move(stored)),
        pairing_(std::move(pairing)),
        plan_(std::move(playback), header = stored_->header, habits) {
    warnings = plan_.warnings;
    warnings.insert(stored_->warnings.begin(), stored_->warnings.end());
    choices = stored_->choices;
    for (Index i = 0; i < pairing_.skipped; ++i) {
      index.push_back(stored_->index[i]);
      numbers_.push_back(-1 - i);
    }
    const bool has_stamps =
        std::ranges::any_of(stored_->index, [](const AcquisitionHeader& each) { return each.time_stamp > 0; });
    std::set<std::uint16_t> whole;
    std::set<std::uint16_t> cut_off;
    for (Index number = 0; number < std::ssize(plan_.readouts); ++number) {
      const Readout& readout = plan_.readouts[number];
      const bool is_there = first_sample(number) + readout.count <= pairing_.starts.back();
      if (readout.is_in_image()) (is_there ? whole : cut_off).insert(readout.counters.repetition);
      if (is_there) add(number, has_stamps);
    }
    if (numbers_.size() < plan_.readouts.size() + pairing_.skipped) {
      std::erase_if(whole, [&](std::uint16_t repetition) { return cut_off.contains(repetition); });
      const std::string fault = fmt::format("the scan is truncated: it ends after {} of its sequence's {} samples",
                                            pairing_.starts.back(), plan_.playback.sequence.samples);
      keep_only(keep_repetitions(*this, whole, fault), numbers_);
    }
    rewrite_xml_header(header, index.back().channels);
  }

  Acquisition fetch(Index i, ReadoutBuffer& buffer) override {
    const Index number = numbers_[i];
    if (number < 0) return stored_->fetch(-1 - number, buffer);
    const Acquisition made = buffer.fit(index[i]);
    const Index samples = index[i].samples;
    const Index first = first_sample(number);
    ReadoutBuffer part;
    for (Index done = 0, holder = holder_of(first); done < samples; ++holder) {
      const Acquisition from = stored_->fetch(pairing_.skipped + holder, part);
      const Index skip = first + done - pairing_.starts[holder];
      const Index count = std::min(samples - done, from.header.samples - skip);
      for (Index channel = 0; channel < index[i].channels; ++channel)
        std::copy_n(from.samples.begin() + channel * from.header.samples + skip, count,
                    buffer.samples.begin() + channel * samples + done);
      done += count;
    }
    plan_.finish(number, buffer);
    return made;
  }

 private:
  [[nodiscard]] Index first_sample(Index number) const {
    const Readout& readout = plan_.readouts[number];
    return plan_.playback.windows[readout.window].first_sample + readout.first;
  }

  [[nodiscard]] Index holder_of(Index sample) const {
    return std::ranges::upper_bound(pairing_.starts, sample) - pairing_.starts.begin() - 1;
  }

  void add(Index number, bool has_stamps) {
    const Readout& readout = plan_.readouts[number];
    const Index first = holder_of(first_sample(number));
    AcquisitionHeader made = stored_->index[pairing_.skipped + first];
    for (Index holder = first; holder <= holder_of(first_sample(number) + readout.count - 1); ++holder) {
      const AcquisitionHeader& stored = stored_->index[pairing_.skipped + holder];
      if (stored.channels != made.channels || stored.is_compressed())
        throw Error("acquisition {} is compressed, or has other channels than the rest of its ADC event",
                    pairing_.skipped + holder);
    }
    if (made.samples != readout.count) made.discard_pre = made.discard_post = 0;
    const double tick_s = header.is_siemens() ? 2.5e-3 : 1e-3;
    if (!has_stamps)
      made.time_stamp =
          static_cast<std::uint32_t>(std::min(1 + plan_.playback.windows[readout.window].time / tick_s, 4e9));
    plan_.describe(number, made);
    index.push_back(made);
    numbers_.push_back(number);
  }

  std::unique_ptr<ScanSource> stored_;
  Pairing pairing_;
  Plan plan_;
  /// By readout: its number in the plan, or -1 less its number among those that the scanner added.
  std::vector<Index> numbers_;
};

}  // namespace

std::unique_ptr<ScanSource> apply_sequence(std::unique_ptr<ScanSource> scan, std::string signature, SequenceFile file) {
  if (std::ranges::any_of(scan->header.encodings, &EncodingSpace::is_from_sequence))
    throw Error("the scan was converted with its sequence, and is placed already; leave out --sequence");
  if (signature.empty()) signature = recorded_signature(scan->header);
  if (!signature.empty() && signature != file.signature)
    throw Error("the sequence is not the scan's: the scan was made by the one with the MD5 signature {}", signature);
  if (file.sequence.samples == 0) throw Error("the sequence has no ADC events, and so no samples");
  Pairing pairing = pair_samples(*scan, file.sequence.samples, !signature.empty());
  Playback playback(std::move(file.sequence), pairing.passes);
  check_boundaries(playback, pairing.starts);
  if (playback.excitations.empty()) {
    // Such a scan serves --noise.
    for (AcquisitionHeader& readout : std::span(scan->index).subspan(pairing.skipped)) {
      readout.flags = bit(Flag::noise);
      readout.dwell_us = static_cast<float>(1e6 * playback.adc_of(playback.windows.front()).dwell);
    }
    return scan;
  }
  scan->warnings.merge(file.warnings);
  scan->choices["sequence"] = signature.empty() ? "matched by its samples" : "matched by its signature";
  Journal unheard;
  const Habits habits = apply_habits(*scan, true, unheard);
  return std::make_unique<SequencedScan>(std::move(scan), std::move(pairing), std::move(playback), habits);
}

}  // namespace mrirecon::pulseq

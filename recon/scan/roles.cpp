#include "recon/scan/roles.hpp"

#include <algorithm>
#include <set>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/multiband.hpp"

namespace mrirecon {
namespace {

bool is_auxiliary(const AcquisitionHeader& readout) {
  return readout.has_any(Flag::navigator, Flag::high_priority_feedback, Flag::dummy, Flag::real_time_feedback,
                         Flag::phase_stabilisation_reference, Flag::phase_stabilisation);
}

/// Siemens sets the surface-coil flag on ordinary lines too, so it excludes only readouts unlike those without it.
void drop_surface_coil_scans(const ScanSource& source, Readouts& imaging) {
  const auto plain =
      std::ranges::find_if(imaging, [&](Index i) { return !source.index[i].has_any(Flag::surface_coil_correction); });
  if (plain == imaging.end()) return;
  const AcquisitionHeader& usual = source.index[*plain];
  std::erase_if(imaging, [&](Index i) {
    const AcquisitionHeader& readout = source.index[i];
    return readout.has_any(Flag::surface_coil_correction) &&
           (readout.samples != usual.samples || readout.channels != usual.channels ||
            readout.encoding_space != usual.encoding_space);
  });
}

void check_readout(const ScanSource& source, Index number, Index channels) {
  const AcquisitionHeader& readout = source.index[number];
  if (readout.is_compressed()) {
    throw Error("acquisition {} is compressed, which is not supported; convert the scan without compression", number);
  }
  if (readout.kept_samples() <= 0 || readout.channels == 0) {
    throw Error("acquisition {} holds no data: its header gives {} samples ({} discarded) and {} channels", number,
                readout.samples, readout.discard_pre + readout.discard_post, readout.channels);
  }
  if (readout.channels != channels) {
    throw Error("acquisition {} has {} channels but the first imaging readout has {}; split the file by measurement",
                number, readout.channels, channels);
  }
  if (readout.encoding_space >= source.header.encodings.size()) {
    throw Error("acquisition {} refers to encoding space {}, which the header lacks", number, readout.encoding_space);
  }
}

/// Some converters store the lines that were skipped, as zeros. The whole scan is read only if a few show that.
void drop_blank_readouts(ScanSource& source, Readouts& imaging, Journal& journal) {
  const auto blank_among = [&](const Readouts& readouts) {
    Readouts blank;
    auto next = readouts.begin();
    source.read(readouts, [&](const Acquisition& readout) {
      if (std::ranges::all_of(readout.samples, [](Complex value) { return value.re == 0 && value.im == 0; }))
        blank.push_back(*next);
      ++next;
    });
    return blank;
  };
  if (blank_among(spread_over(imaging, 16)).empty()) return;
  const Readouts blank = blank_among(imaging);
  if (blank.size() == imaging.size()) throw Error("every imaging readout of the scan is zero");
  std::erase_if(imaging, [&](Index i) { return std::ranges::binary_search(blank, i); });
  std::set<std::uint16_t> lost;
  for (const Index i : blank) lost.insert(source.index[i].counters.slice);
  for (const Index i : imaging) lost.erase(source.index[i].counters.slice);
  if (!lost.empty())
    journal.warn("blank", fmt::format("the samples of slice {} are all zero, so it is left out", *lost.begin()));
}

/// Diffusion directions and the like often lie in the user counters alone, and their average is no image of anything.
/// Where lines repeat with nothing else to tell them apart, each combination of user counters becomes a set.
void split_by_user_counters(ScanSource& source, const Readouts& imaging, Journal& journal) {
  using Key = std::array<std::uint16_t, 8>;
  const auto user_key = [&](Index i) {
    Key key = source.index[i].counters.user;
    if (source.header.is_siemens()) key[5] = key[6] = 0;
    return key;
  };
  std::map<Key, Index> ranks;
  Index sets = 0;
  for (const Index i : imaging) {
    ranks.emplace(user_key(i), 0);
    sets = std::max<Index>(sets, source.index[i].counters.set + 1);
  }
  if (ranks.size() == 1) return;
  std::map<std::array<std::uint16_t, 9>, Key> seen;
  const auto repeats = [&](Index i) {
    const Counters& c = source.index[i].counters;
    const std::array place{c.line,  c.partition,  c.average, c.slice,  c.contrast,
                           c.phase, c.repetition, c.set,     c.segment};
    return seen.emplace(place, user_key(i)).first->second != user_key(i);
  };
  // Counters that differ from readout to readout number them, and do not name images.
  if (std::ranges::none_of(imaging, repeats) || 2 * ranks.size() > imaging.size()) return;
  if (sets * std::ssize(ranks) > 65536) throw Error("the user counters make more than 65536 sets of images");
  Index rank = 0;
  for (auto& entry : ranks) entry.second = rank++;
  for (Index i = 0; i < std::ssize(source.index); ++i) {
    const auto found = ranks.find(user_key(i));
    if (found != ranks.end()) source.index[i].counters.set += sets * found->second;
  }
  journal.warn("user counters",
               fmt::format("lines repeat with only their user counters changed, so the {} combinations "
                           "of those are reconstructed as separate sets",
                           ranks.size()));
}

bool calibration_is_embedded(const ScanSource& source, const Roles& roles) {
  const std::string& mode = source.header.encodings[roles.encoding_space].calibration_mode;
  if (mode == "separate" || mode == "external") return false;
  const AcquisitionHeader& usual = source.index[roles.imaging.front()];
  bool shared = mode == "embedded" || mode == "interleaved";
  for (const Index i : roles.calibration) {
    const AcquisitionHeader& readout = source.index[i];
    if (readout.samples != usual.samples || readout.encoding_space != usual.encoding_space) return false;
    shared = shared || readout.has_any(Flag::calibration_and_imaging);
  }
  return shared;
}

}  // namespace

bool is_imaging(const AcquisitionHeader& readout) {
  return !readout.has_any(Flag::noise, Flag::phase_correction) && !is_auxiliary(readout) &&
         (readout.has_any(Flag::calibration_and_imaging) || !readout.has_any(Flag::calibration_only));
}

bool is_reference(const AcquisitionHeader& readout) {
  return readout.has_any(Flag::calibration_only) && !readout.has_any(Flag::calibration_and_imaging, Flag::noise);
}

bool has_role(const AcquisitionHeader& readout) {
  return readout.has_any(Flag::noise, Flag::phase_correction) || !is_auxiliary(readout);
}

Roles assign_roles(ScanSource& source, const ReadingOptions& options, Journal& journal) {
  Roles roles;
  for (Index i = 0; i < std::ssize(source.index); ++i) {
    const AcquisitionHeader& readout = source.index[i];
    if (readout.has_any(Flag::noise)) {
      roles.noise.push_back(i);
    } else if (readout.has_any(Flag::phase_correction)) {
      roles.phase_correction.push_back(i);
    } else if (!is_auxiliary(readout)) {
      if (readout.has_any(Flag::calibration_and_imaging, Flag::calibration_only)) roles.calibration.push_back(i);
      if (is_imaging(readout)) roles.imaging.push_back(i);
    }
  }
  drop_surface_coil_scans(source, roles.imaging);
  if (roles.imaging.empty()) {
    throw Error("the scan has no imaging readouts: of its {} acquisitions, {} are noise and {} calibration",
                source.index.size(), roles.noise.size(), roles.calibration.size());
  }

  roles.channels = source.index[roles.imaging.front()].channels;
  roles.encoding_space = source.index[roles.imaging.front()].encoding_space;
  if (roles.channels > limits::channels) {
    throw Error("the scan has {} channels, and the limit is {}", roles.channels, limits::channels);
  }
  for (const Index i : roles.imaging) {
    check_readout(source, i, roles.channels);
    if (source.index[i].encoding_space != roles.encoding_space) {
      throw Error("the imaging readouts lie in more than one encoding space; split the file by measurement");
    }
  }
  // A body-coil reference, or the noise of another coil, says nothing about these channels.
  const auto other_coil = [&](Index i) { return source.index[i].channels != roles.channels; };
  std::erase_if(roles.calibration, other_coil);
  std::erase_if(roles.phase_correction, other_coil);
  if (std::erase_if(roles.noise, other_coil) > 0 && roles.noise.empty()) {
    journal.warn("noise", "the noise scan has another number of channels than the image data, and is not used");
  }
  for (const Index i : roles.calibration) check_readout(source, i, roles.channels);
  roles.multiband = multiband_factor(source.header.encodings[roles.encoding_space], options);
  drop_blank_readouts(source, roles.imaging, journal);
  split_by_user_counters(source, roles.imaging, journal);
  roles.embedded_calibration = roles.multiband == 1 && calibration_is_embedded(source, roles);
  return roles;
}

}  // namespace mrirecon

#include "server/dependencies.hpp"

#include <algorithm>
#include <cstring>

namespace mrirecon {
namespace {

constexpr std::size_t most_entries = 64;
constexpr std::size_t most_bytes = std::size_t{512} << 20U;

std::vector<std::string> owner_of(const std::string& peer, const ScanHeader& header) {
  return {peer, header.detail("patientID"), header.detail("patientName"), header.detail("patientBirthdate"),
          header.detail("studyInstanceUID")};
}

/// A Siemens measurement is DEVICE_PATIENT_STUDY_NUMBER, and a dependency may give the number alone.
bool is_measurement(const Dependencies::Entry& entry, const ScanHeader& asking, const std::string& name) {
  const std::string own = asking.detail("measurementID");
  const std::string found = entry.header.detail("measurementID");
  return !name.empty() && (found == name || found == own.substr(0, own.rfind('_') + 1) + name);
}

}  // namespace

void Dependencies::keep(const std::string& peer, Entry entry) {
  std::size_t bytes = 3 * entry.header.xml.size();
  for (const auto& readout : entry.noise) bytes += readout->header.payload_bytes() + sizeof(ReceivedReadout);
  for (const PlacedVolume& volume : entry.field_map) bytes += volume.values.size() * sizeof(float);
  if (bytes > most_bytes / 4) return;
  for (auto& readout : entry.noise)
    readout = std::make_shared<ReceivedReadout>(
        ReceivedReadout{readout->number, readout->header, readout->trajectory, readout->samples});
  std::vector<std::string> owner = owner_of(peer, entry.header);
  const std::lock_guard lock(mutex_);
  kept_.push_front(
      {std::make_shared<Entry>(std::move(entry)), std::move(owner), bytes, Clock::now() + std::chrono::hours(12)});
  std::size_t total = 0;
  std::size_t count = 0;
  while (count < std::min(kept_.size(), most_entries) && (total += kept_[count].bytes) <= most_bytes) ++count;
  kept_.resize(count);
}

std::shared_ptr<const Dependencies::Entry> Dependencies::latest(const std::string& peer, const ScanHeader& header,
                                                                const std::function<bool(const Entry&)>& wanted) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kept_, [](const Kept& kept) { return kept.expiry < Clock::now(); });
  const auto found = std::ranges::find_if(kept_, [&, owner = owner_of(peer, header)](const Kept& kept) {
    return kept.owner == owner && wanted(*kept.entry);
  });
  return found == kept_.end() ? nullptr : found->entry;
}

std::shared_ptr<const Dependencies::Entry> Dependencies::noise_for(const std::string& peer, const ScanHeader& header) {
  return latest(peer, header, [&](const Entry& entry) {
    return !entry.noise.empty() && is_measurement(entry, header, header.noise_measurement);
  });
}

std::shared_ptr<const Dependencies::Entry> Dependencies::field_map_for(const std::string& peer,
                                                                       const ScanHeader& header) {
  // Anonymizers give every patient the same word, or the same run of one letter.
  const auto tells_apart = [&](const char* name) {
    const std::string value = header.detail(name);
    return value.find_first_of("123456789") != std::string::npos && strcasestr(value.c_str(), "anon") == nullptr;
  };
  const bool identified =
      tells_apart("patientID") || tells_apart("studyInstanceUID") || tells_apart("frameOfReferenceUID");
  return latest(peer, header, [&](const Entry& entry) {
    if (entry.field_map.empty() || entry.header.detail("frameOfReferenceUID") != header.detail("frameOfReferenceUID"))
      return false;
    if (distance(entry.header.table_offset_mm, header.table_offset_mm) > 0.5) return false;
    return header.field_measurement.empty() ? identified : is_measurement(entry, header, header.field_measurement);
  });
}

}  // namespace mrirecon

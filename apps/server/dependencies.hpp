#pragma once

#include <deque>
#include <mutex>

#include "engine/stream/received.hpp"
#include "recon/scan/side_inputs.hpp"
#include "server/socket.hpp"

namespace mrirecon {

/// The noise scans and field maps of earlier connections. One serves only scans from the same address whose headers
/// name the same patient and study. The oldest go first once the store is full, and all after twelve hours.
class Dependencies {
 public:
  struct Entry {
    ScanHeader header;
    ReceivedReadouts noise;
    std::vector<PlacedVolume> field_map;
  };

  /// Takes a copy of the noise that is charged to nobody.
  void keep(const std::string& peer, Entry entry);

  /// The measurement that the header names, or null.
  std::shared_ptr<const Entry> noise_for(const std::string& peer, const ScanHeader& header);
  /// The same. If the header names none but does name its patient, the latest in its frame of reference.
  std::shared_ptr<const Entry> field_map_for(const std::string& peer, const ScanHeader& header);

 private:
  struct Kept {
    std::shared_ptr<const Entry> entry;
    std::vector<std::string> owner;
    std::size_t bytes;
    Clock::time_point expiry;
  };

  std::shared_ptr<const Entry> latest(const std::string& peer, const ScanHeader& header,
                                      const std::function<bool(const Entry&)>& wanted);

  std::mutex mutex_;
  std::deque<Kept> kept_;
};

}  // namespace mrirecon

#pragma once

#include <mutex>

#include "engine/driver.hpp"
#include "primitives/tuning/tuning.hpp"

namespace mrirecon {

/// Each scan has an engine to itself, so none waits for another. A few are kept warm between scans.
class Engines {
 public:
  /// `device` is as on the command line, where "auto" means a GPU if there is one. It warms one engine up.
  Engines(std::string device, Tuning tuning);

  [[nodiscard]] const std::string& device_name() const { return device_; }

  std::unique_ptr<Engine> take();
  /// Only for one whose work went well.
  void give_back(std::unique_ptr<Engine> engine);

 private:
  std::string device_;
  Tuning tuning_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Engine>> idle_;
};

}  // namespace mrirecon

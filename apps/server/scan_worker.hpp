#pragma once

#include "engine/stream/cutter.hpp"
#include "server/replies.hpp"
#include "server/shared.hpp"

namespace mrirecon {

/// Reconstructs one client's scan on a thread of its own, while its readouts still arrive.
class ScanWorker {
 public:
  /// The references must outlive this, and the account every readout.
  ScanWorker(Shared& shared, std::string peer, ScanHeader header, ClientRequest request, Budget::Account& account,
             Replies& replies);
  ScanWorker(const ScanWorker&) = delete;
  ScanWorker& operator=(const ScanWorker&) = delete;
  ~ScanWorker() { parts_.close(); }

  /// Waits while the reconstruction lags, unless the request is to skip frames.
  void add(ReceivedReadout readout);
  /// Waits for the last image, and returns a line for the log.
  std::string finish();

 private:
  struct Queued {
    Part part;
    bool is_last;
  };

  void work();
  void reconstruct(Engine& engine);

  Shared& shared_;
  std::string peer_;
  ScanHeader header_;
  ClientRequest request_;
  Budget::Account& account_;
  Replies& replies_;
  Cutter cutter_;
  Channel<Queued> parts_;
  std::atomic<std::size_t> skipped_ = 0;
  std::string summary_;
  std::jthread thread_;
};

}  // namespace mrirecon

#pragma once

#include <atomic>
#include <thread>

#include "server/channel.hpp"
#include "server/socket.hpp"

namespace mrirecon {

/// Writes to a client from a thread of its own, so that one who reads only after sending is served too, and keeps the
/// first failure of the connection.
class Replies {
 public:
  Replies(Socket& socket, double idle_seconds);
  Replies(const Replies&) = delete;
  Replies& operator=(const Replies&) = delete;
  ~Replies() { close(); }

  /// Waits while the client lags far behind.
  void send(std::string message);
  /// `level` is INFO, WARNING or ERROR.
  void say(const char* level, const std::string& text);
  /// Tells the client the first reason and closes. Further ones are dropped.
  void fail(const std::string& reason);
  /// Sends the close message, and nothing after it.
  void close();

  [[nodiscard]] bool has_failed() const { return failed_; }
  /// Waits until everything is written, and returns the reason of a failure.
  std::optional<std::string> finish();

 private:
  /// Returns whether it is the first.
  bool record(const std::string& reason);

  Channel<std::string> waiting_{std::size_t{64} << 20U};
  std::mutex mutex_;
  std::optional<std::string> reason_;
  std::atomic<bool> failed_ = false;
  std::jthread writer_;
};

}  // namespace mrirecon

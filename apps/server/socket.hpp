#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "server/settings.hpp"

namespace mrirecon {

using Clock = std::chrono::steady_clock;

inline Clock::time_point seconds_from_now(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// A TCP connection. One thread may read while another writes.
class Socket {
 public:
  struct Handle;
  /// Asked several times a second while the other side is silent. It throws to give up.
  using Patience = std::function<void()>;

  explicit Socket(std::unique_ptr<Handle> handle);
  Socket(Socket&&) noexcept;
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  static Socket connect(const Address& address);

  [[nodiscard]] std::string peer() const;
  /// At least one byte, unless the other side has closed. They last until the next call.
  std::string_view receive(std::size_t most, const Patience& patience);
  /// Exactly that many, or it throws. Where `to` is null they are passed over.
  void read(void* to, std::size_t bytes, const Patience& patience);
  void write(std::string_view bytes, const Patience& patience);
  /// Tells the other side that nothing more will come.
  void end_writing();

  /// If set, it gets every byte that arrives.
  std::function<void(std::string_view)> on_arrival;

 private:
  std::unique_ptr<Handle> handle_;
  std::vector<char> buffer_;
  std::string_view unread_;
};

class Listener {
 public:
  explicit Listener(const Address& address);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] int port() const;
  [[nodiscard]] bool is_loopback() const;
  /// Nothing if no client comes within a tenth of a second.
  std::optional<Socket> accept();

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

}  // namespace mrirecon

#include "server/socket.hpp"

#include <poll.h>

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <cstring>
#include <thread>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

using asio::ip::tcp;

constexpr int tick_ms = 100;

/// It is never run: every call here is synchronous.
asio::io_context& context() {
  static asio::io_context shared;
  return shared;
}

bool await(int descriptor, short event) {
  pollfd wanted{descriptor, event, 0};
  return poll(&wanted, 1, tick_ms) > 0;
}

tcp::resolver::results_type resolve(const Address& address) {
  std::error_code error;
  auto found = tcp::resolver(context()).resolve(address.host, std::to_string(address.port),
                                                tcp::resolver::numeric_service, error);
  if (error) throw Error("cannot find the host {}: {}", address.host, error.message());
  return found;
}

}  // namespace

struct Socket::Handle {
  tcp::socket socket{context()};
};

Socket::Socket(std::unique_ptr<Handle> handle) : handle_(std::move(handle)), buffer_(std::size_t{1} << 18U) {
  std::error_code ignored;
  handle_->socket.non_blocking(true, ignored);
  handle_->socket.set_option(tcp::no_delay(true), ignored);
}

Socket::Socket(Socket&&) noexcept = default;
Socket::~Socket() = default;

Socket Socket::connect(const Address& address) {
  auto handle = std::make_unique<Handle>();
  std::error_code error;
  asio::connect(handle->socket, resolve(address), error);
  if (error) throw Error("cannot connect to {} port {}: {}", address.host, address.port, error.message());
  return Socket(std::move(handle));
}

std::string Socket::peer() const {
  std::error_code ignored;
  return handle_->socket.remote_endpoint(ignored).address().to_string();
}

std::string_view Socket::receive(std::size_t most, const Patience& patience) {
  while (unread_.empty()) {
    patience();
    std::error_code error;
    unread_ = {buffer_.data(), handle_->socket.read_some(asio::buffer(buffer_), error)};
    if (error == asio::error::would_block) {
      await(handle_->socket.native_handle(), POLLIN);
    } else if (error) {
      return {};
    } else if (on_arrival) {
      on_arrival(unread_);
    }
  }
  const std::string_view bytes = unread_.substr(0, most);
  unread_.remove_prefix(bytes.size());
  return bytes;
}

void Socket::read(void* to, std::size_t bytes, const Patience& patience) {
  for (std::size_t done = 0; done < bytes;) {
    const std::string_view some = receive(bytes - done, patience);
    if (some.empty()) throw Error("the connection ended before the close message");
    if (to != nullptr) std::memcpy(static_cast<char*>(to) + done, some.data(), some.size());
    done += some.size();
  }
}

void Socket::write(std::string_view bytes, const Patience& patience) {
  while (!bytes.empty()) {
    std::error_code error;
    bytes.remove_prefix(handle_->socket.write_some(asio::buffer(bytes), error));
    if (error && error != asio::error::would_block) throw Error("the connection broke: {}", error.message());
    if (bytes.empty()) break;
    patience();
    await(handle_->socket.native_handle(), POLLOUT);
  }
}

void Socket::end_writing() {
  std::error_code ignored;
  handle_->socket.shutdown(tcp::socket::shutdown_send, ignored);
}

struct Listener::Handle {
  tcp::acceptor acceptor;
};

Listener::Listener(const Address& address) {
  try {
    handle_ = std::make_unique<Handle>(Handle{tcp::acceptor(context(), resolve(address).begin()->endpoint())});
    handle_->acceptor.non_blocking(true);
  } catch (const std::system_error& error) {
    throw Error("cannot listen on {} port {}: {}", address.host, address.port, error.code().message());
  }
}

Listener::~Listener() = default;

int Listener::port() const { return handle_->acceptor.local_endpoint().port(); }

bool Listener::is_loopback() const { return handle_->acceptor.local_endpoint().address().is_loopback(); }

std::optional<Socket> Listener::accept() {
  if (!await(handle_->acceptor.native_handle(), POLLIN)) return std::nullopt;
  auto handle = std::make_unique<Socket::Handle>();
  std::error_code error;
  handle_->acceptor.accept(handle->socket, error);
  if (!error) return Socket(std::move(handle));
  // Such as no descriptors left, which trying again at once does not mend.
  std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
  return std::nullopt;
}

}  // namespace mrirecon

#include "server/replies.hpp"

#include "io/mrd/message_writer.hpp"
#include "io/utf8.hpp"
#include "primitives/core/error.hpp"
#include "server/threads.hpp"

namespace mrirecon {

Replies::Replies(Socket& socket, double idle_seconds) {
  const auto lock = lock_thread_starts();
  writer_ = std::jthread([this, &socket, idle_seconds] {
    const auto write = [&](const std::string& message) {
      socket.write(message, [deadline = seconds_from_now(idle_seconds)] {
        if (Clock::now() > deadline) throw Error("the client does not take its images");
      });
    };
    try {
      while (const auto message = waiting_.pop()) write(*message);
      write(close_message());
    } catch (const std::exception& error) {
      record(error.what());
      waiting_.close();
    }
    socket.end_writing();
  });
}

void Replies::send(std::string message) {
  const std::size_t weight = message.size() + 256;
  waiting_.push(std::move(message), weight);
}

void Replies::say(const char* level, const std::string& text) {
  send(text_message(MessageId::text, fmt::format("{:<8}{}", level, valid_utf8(text))));
}

bool Replies::record(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (failed_.exchange(true)) return false;
  reason_ = reason;
  return true;
}

void Replies::fail(const std::string& reason) {
  if (!record(reason)) return;
  say("ERROR", reason);
  close();
}

void Replies::close() { waiting_.close(); }

std::optional<std::string> Replies::finish() {
  close();
  writer_.join();
  return reason_;
}

}  // namespace mrirecon

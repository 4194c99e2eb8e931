#include "ranks/shared_channels.hpp"

#include <cstring>

#include "console.hpp"
#include "ranks/messages.hpp"

namespace mrirecon {

void RanksSharingChannels::solve(FileRun& run, const Sink& sink) { part == 0 ? lead(run, sink) : follow(run); }

void RanksSharingChannels::lead(FileRun& run, const Sink& sink) {
  run.journal().note("ranks", parts);
  run.journal().note("ranks_share", "channels");
  std::exception_ptr failure;
  try {
    run.solve(sink);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  tell_all(ranks::over, {});
  // A helper may still be waiting for its last answer to be taken.
  while (std::ssize(ended_) < parts - 1) receive();
  if (failure) std::rethrow_exception(failure);
  for (const auto& [rank, last] : ended_) {
    if (last.kind == ranks::failure) throw Error("{}", ranks::name_rank(rank, last.bytes));
  }
}

void RanksSharingChannels::follow(FileRun& run) {
  try {
    run.solve({[](Index /*series*/, Index /*slice*/, Index /*frame*/, std::span<const Complex> /*blank*/) {}});
    // Its warnings are those of the first rank, which has read and calibrated the same.
    world_.send(0, ranks::journal, {});
  } catch (const std::exception& error) {
    world_.send(0, ranks::failure, cause_of(error));
  }
  while (!is_over_) receive();
}

World::RankMessage RanksSharingChannels::receive() {
  for (;; ranks::back_off()) {
    std::optional<World::RankMessage> message = world_.poll();
    if (!message) continue;
    if (message->kind == ranks::journal || message->kind == ranks::failure) ended_[message->from] = *message;
    is_over_ = is_over_ || message->kind == ranks::over;
    return std::move(*message);
  }
}

void RanksSharingChannels::tell_all(int kind, const std::string& bytes) {
  for (int helper = 1; helper < parts; ++helper) world_.send(helper, kind, bytes);
}

void RanksSharingChannels::ask(int form, std::span<const Complex> image) {
  tell_all(ranks::question + form, std::string(bytes_of(image)));
}

void RanksSharingChannels::add_answers(std::span<Complex> sum, Index channels) {
  // They are added in the order of the ranks, so that every run gives the same image.
  std::map<Index, std::string> waiting;
  for (Index next = 1; next < parts;) {
    World::RankMessage message = receive();
    if (message.kind == ranks::failure) throw Error("{}", ranks::name_rank(message.from, message.bytes));
    if (message.kind != ranks::answer || message.bytes.size() != sum.size_bytes())
      throw Error("rank {} has divided the scan otherwise than the first", message.from);
    waiting[message.from] = std::move(message.bytes);
    for (; waiting.contains(next); waiting.erase(next++)) {
      const auto* values = reinterpret_cast<const Complex*>(waiting[next].data());
      if (next < channels) std::transform(sum.begin(), sum.end(), values, sum.begin(), std::plus<>());
    }
  }
}

void RanksSharingChannels::end_solve() { tell_all(ranks::solved, {}); }

std::optional<int> RanksSharingChannels::next_question(std::vector<Complex>& image) {
  const World::RankMessage message = receive();
  if (is_over_) throw Error("another rank has failed");
  if (message.kind == ranks::solved) return std::nullopt;
  image.resize(message.bytes.size() / sizeof(Complex));
  std::memcpy(image.data(), message.bytes.data(), message.bytes.size());
  return message.kind - ranks::question;
}

void RanksSharingChannels::answer(std::span<const Complex> values) {
  world_.send(0, ranks::answer, std::string(bytes_of(values)));
}

}  // namespace mrirecon

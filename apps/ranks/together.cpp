#include "ranks/together.hpp"

#include <omp.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <thread>

#include "console.hpp"
#include "ranks/messages.hpp"
#include "ranks/packed_journal.hpp"

namespace mrirecon {
namespace {

/// Series, slice and frame.
using Place = std::array<Index, 3>;

/// Tells apart files that have one name on different machines, by their lengths and some blocks of each.
std::size_t hash_of_files(const std::vector<std::filesystem::path>& paths) {
  constexpr std::uint64_t blocks = 64;
  std::size_t hash = 0;
  for (const std::filesystem::path& path : paths) {
    if (std::error_code ignored; !is_regular_file(path, ignored)) continue;
    const File file = File::open(path);
    std::string block(std::min<std::uint64_t>(file.size(), 16384), '\0');
    for (std::uint64_t i = 0; i <= blocks; ++i) {
      file.read((file.size() - block.size()) * i / blocks, block.data(), block.size());
      hash = 31 * hash + std::hash<std::string>{}(block) + file.size();
    }
  }
  return hash;
}

/// The same sink, for threads that must take turns.
Sink in_turns(const Sink& sink, std::mutex& turn) {
  const auto guarded = [&turn](const auto& call) {
    return [&turn, &call](auto... arguments) {
      const std::scoped_lock lock(turn);
      if (call) call(arguments...);
    };
  };
  return {guarded(sink.on_image), guarded(sink.on_progress)};
}

/// Takes the helpers' messages on a thread of its own, so that they need not wait for the first rank's own solves.
class Collector {
 public:
  Collector(World& world, const Sink& sink)
      : world_(world), sink_(sink), thread_(&Collector::collect, this, omp_get_max_threads()) {}
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector() { failed_ = true; }

  /// Throws if a helper has failed.
  void check() {
    if (failed_) finish();
  }

  /// The helpers' journals, by rank.
  const std::map<int, std::string>& finish() {
    thread_.join();
    if (failed_) throw Error("{}", cause_);
    return journals_;
  }

 private:
  void fail(std::string cause) {
    if (!failed_) cause_ = std::move(cause);
    failed_ = true;
  }

  void deliver(const std::string& bytes) try {
    Place place{};
    std::memcpy(&place, bytes.data(), sizeof place);
    sink_.on_image(place[0], place[1], place[2],
                   {reinterpret_cast<const Complex*>(bytes.data() + sizeof place),
                    (bytes.size() - sizeof place) / sizeof(Complex)});
  } catch (const std::exception& error) {
    fail(cause_of(error));
  }

  void collect(int threads) {
    // A new thread does not inherit the rank's share of the cores.
    omp_set_num_threads(threads);
    bool told = false;
    const auto tell = [&] {
      if (std::exchange(told, true)) return;
      for (int helper = 1; helper < world_.size; ++helper) world_.send(helper, ranks::over, {});
    };
    for (int working = world_.size - 1; working > 0;) {
      if (failed_) tell();
      auto message = world_.poll();
      if (!message) {
        ranks::back_off();
      } else if (message->kind == ranks::image) {
        if (!failed_) deliver(message->bytes);
      } else {
        message->kind == ranks::failure ? fail(ranks::name_rank(message->from, message->bytes))
                                        : void(journals_[message->from] = std::move(message->bytes));
        --working;
      }
    }
    tell();
  }

  World& world_;
  const Sink& sink_;
  std::atomic<bool> failed_ = false;
  std::string cause_;
  std::map<int, std::string> journals_;
  std::jthread thread_;
};

void help(World& world, FileRun& run) {
  bool is_over = false;
  const auto send = [&](Index series, Index slice, Index frame, std::span<const Complex> values) {
    world.send(0, ranks::image, std::string(bytes_of(Place{series, slice, frame})).append(bytes_of(values)));
  };
  const auto go_on = [&](double /*fraction*/) {
    is_over = world.poll().has_value();
    if (is_over) throw Error("another rank has failed");
  };
  try {
    run.solve({send, go_on});
    world.send(0, ranks::journal, pack_journal(run.journal()));
  } catch (const std::exception& error) {
    world.send(0, ranks::failure, cause_of(error));
  }
  while (!is_over && !world.poll()) ranks::back_off();
}

}  // namespace

void open_on_all_ranks(World& world, const std::vector<std::filesystem::path>& inputs,
                       const std::function<void()>& open) {
  if (world.size == 1) return open();
  std::string scan;
  std::string cause;
  try {
    open();
    scan = std::to_string(hash_of_files(inputs));
  } catch (const std::exception& error) {
    cause = cause_of(error);
  }
  const std::vector<std::string> causes = world.exchange(cause);
  const std::vector<std::string> scans = world.exchange(scan);
  for (int rank = 0; rank < world.size; ++rank) {
    if (scans[rank].empty()) throw Error("{}", ranks::name_rank(rank, causes[rank]));
    if (scans[rank] != scans.front())
      throw Error("rank {} finds other files under the inputs' names; put them where every machine sees them", rank);
  }
}

void solve_on_all_ranks(World& world, FileRun& run, const Sink& sink) {
  if (world.size == 1) return run.solve(sink);
  if (world.rank > 0) return help(world, run);
  run.journal().note("ranks", Index{world.size});
  std::mutex turn;
  const Sink shared = in_turns(sink, turn);
  Collector collector(world, shared);
  run.solve({shared.on_image, [&](double fraction) {
               collector.check();
               shared.on_progress(fraction);
             }});
  for (const auto& packed : collector.finish()) merge_journal(packed.second, run.journal());
}

}  // namespace mrirecon

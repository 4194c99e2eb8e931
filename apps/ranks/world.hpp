#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mrirecon {

/// The processes that a launcher started together. One thread uses it at a time. A failure to communicate ends them
/// all.
class World {
 public:
  struct RankMessage {
    int from;
    int kind;
    std::string bytes;
  };

  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  virtual ~World() = default;

  /// Every rank calls this, and gets each one's short text.
  virtual std::vector<std::string> exchange(const std::string& own) = 0;
  /// May wait until the message is taken. A rank's messages arrive in order.
  virtual void send(int to, int kind, const std::string& bytes) = 0;
  virtual std::optional<RankMessage> poll() = 0;

  int rank = 0;
  int size = 1;
};

}  // namespace mrirecon

/// The entry point of the module that links MPI, which a plain run never loads. The caller owns the result.
extern "C" [[gnu::visibility("default")]] mrirecon::World* mrirecon_join_mpi();

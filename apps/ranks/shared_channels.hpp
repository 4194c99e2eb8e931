#pragma once

#include <map>

#include "engine/file_run.hpp"
#include "ranks/world.hpp"

namespace mrirecon {

/// The ranks of a world as the processes that divide the channels of one scan's solves.
class RanksSharingChannels final : public ChannelShare {
 public:
  explicit RanksSharingChannels(World& world) : ChannelShare(world.rank, world.size), world_(world) {}

  /// Runs the scan on this rank. The first gives its images to the sink, and throws if any rank has failed.
  void solve(FileRun& run, const Sink& sink);

  void ask(int form, std::span<const Complex> image) override;
  void add_answers(std::span<Complex> sum, Index channels) override;
  void end_solve() override;
  std::optional<int> next_question(std::vector<Complex>& image) override;
  void answer(std::span<const Complex> values) override;

 private:
  void lead(FileRun& run, const Sink& sink);
  void follow(FileRun& run);
  void tell_all(int kind, const std::string& bytes);
  /// Waits for the next message, and notes it if it is a rank's last.
  World::RankMessage receive();

  World& world_;
  /// The journal or the failure of each rank that has ended.
  std::map<int, World::RankMessage> ended_;
  bool is_over_ = false;
};

}  // namespace mrirecon

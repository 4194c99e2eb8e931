#pragma once

#include <optional>
#include <span>

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// One of several processes that divide the channels of each solve between them. The first runs the solver. The others
/// answer it: with their part of A^H d, and then with their part of a normal form for each image that it asks about.
/// Arrays are on the host. A call throws if another process has failed.
class ChannelShare {
 public:
  struct Range {
    Index first;
    Index count;
  };

  ChannelShare(Index own, Index count) : part(own), parts(count) {}
  ChannelShare(const ChannelShare&) = delete;
  ChannelShare& operator=(const ChannelShare&) = delete;
  virtual ~ChannelShare() = default;

  /// A process that is left without a channel takes the first, and its answers are ignored.
  [[nodiscard]] Range of(Index channels) const {
    const Index used = std::min(parts, channels);
    const Index first = channels * part / used;
    return part < used ? Range{first, channels * (part + 1) / used - first} : Range{0, 1};
  }

  /// These three are for the first process. `form` says which normal form is meant.
  virtual void ask(int form, std::span<const Complex> image) = 0;
  virtual void add_answers(std::span<Complex> sum, Index channels) = 0;
  virtual void end_solve() = 0;

  /// These two are for the others. The first gives the form and its image, or nothing once the solve has ended.
  virtual std::optional<int> next_question(std::vector<Complex>& image) = 0;
  virtual void answer(std::span<const Complex> values) = 0;

  const Index part;
  const Index parts;
};

/// Drops the channels of the other processes, and keeps what has to be known of them all.
void keep_own_channels(Device& host, const ChannelShare& share, Frame& frame);

}  // namespace mrirecon

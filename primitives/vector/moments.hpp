#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/core/footprint.hpp"
#include "primitives/vector/moments_bodies.hpp"

namespace mrirecon {

/// Takes the moments of each item of batches on the device, and keeps them there until they are asked for.
class MomentLog {
 public:
  MomentLog(Device& device, Index size, Index batch, Index capacity = 1);
  static Footprint footprint(Index size, Index batch, Index capacity = 1);

  /// Only queues work. At most `capacity` may be added between two calls of `take`.
  void add(const Complex* values);
  /// [addition][item]. Waits for the device.
  std::vector<vector::Moments> take();

 private:
  static Index sites_for(Index size) { return std::clamp<Index>(size / 64, 1, 32768); }

  Device& device_;
  Index size_;
  Index batch_;
  Index sites_;
  Index added_ = 0;
  Buffer<vector::Moments> parts_;
};

}  // namespace mrirecon

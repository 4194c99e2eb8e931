#pragma once

#include <functional>

#include "primitives/core/selector.hpp"

namespace mrirecon {

/// Work that is queued again and again on the same arrays. A GPU captures it once as a graph, and then launches that in
/// one call. So the work may only queue: it must not allocate, wait, or copy to or from the host.
class Replay : public Plan {
 public:
  struct Spec {
    std::function<void()> work;
  };
  static constexpr const char* primitive_name = "replay";

  virtual void run() = 0;
};

/// Does not run the work.
std::unique_ptr<Replay> plan_replay(Device& device, const Replay::Spec& spec);

}  // namespace mrirecon

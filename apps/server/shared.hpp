#pragma once

#include <atomic>

#include "server/budget.hpp"
#include "server/dependencies.hpp"
#include "server/engines.hpp"
#include "server/request.hpp"

namespace mrirecon {

/// What all connections of a server have in common.
struct Shared {
  ServerOptions options;
  Parameters defaults;
  int threads;
  Engines engines;
  Budget budget;
  Dependencies dependencies = {};
  std::atomic<bool> stopping = false;
};

}  // namespace mrirecon

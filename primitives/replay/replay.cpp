#include "primitives/replay/replay.hpp"

namespace mrirecon {
namespace {

class Calls final : public Replay {
 public:
  Calls(Device& /*device*/, Spec spec) : spec_(std::move(spec)) {}

  void run() override { spec_.work(); }

 private:
  Spec spec_;
};

}  // namespace

std::unique_ptr<Replay> plan_replay(Device& device, const Replay::Spec& spec) {
  return select<Replay>(device, spec, {}, {{"calls", construct<Replay, Calls>}});
}

}  // namespace mrirecon

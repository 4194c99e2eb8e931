#include "primitives/core/cuda.cuh"
#include "primitives/replay/replay.hpp"

namespace mrirecon::cuda {
namespace {

class Graph final : public Replay {
 public:
  Graph(Device& device, const Spec& spec) : device_(device) {
    // Relaxed, so that other threads go on with their own devices meanwhile.
    check(cudaStreamBeginCapture(stream_of(device), cudaStreamCaptureModeRelaxed));
    std::exception_ptr failure;
    try {
      spec.work();
    } catch (...) {
      failure = std::current_exception();
    }
    cudaGraph_t captured = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream_of(device), &captured);
    const Owned<cudaGraph_t> graph(captured, cudaGraphDestroy);
    if (failure) std::rethrow_exception(failure);
    check(status);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, captured, 0));
    executable_.reset(executable);
  }

  void run() override { check(cudaGraphLaunch(executable_.get(), stream_of(device_))); }

 private:
  Device& device_;
  Owned<cudaGraphExec_t> executable_{nullptr, cudaGraphExecDestroy};
};

[[maybe_unused]] const bool added = add_variants<Replay>({{"graph", construct<Replay, Graph>}});

}  // namespace
}  // namespace mrirecon::cuda

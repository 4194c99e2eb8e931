#pragma once

#include <array>

#include "primitives/core/cuda.cuh"

namespace mrirecon::cuda {

/// Copies between a GPU and pageable memory, through two pinned buffers. The threads fill or empty one while the other
/// travels, which is several times as fast as the runtime's own staging on one thread.
class Staging {
 public:
  /// The stream must have run empty before this is destroyed.
  Staging(cudaStream_t stream, std::size_t buffer_bytes);

  void upload(char* to, const char* from, std::size_t bytes);
  void download(char* to, const char* from, std::size_t bytes);

 private:
  [[nodiscard]] char* buffer(int turn) const { return static_cast<char*>(pinned_.get()) + turn * buffer_bytes_; }
  void send(int turn, void* to, const void* from, std::size_t bytes);
  void await(int turn);

  cudaStream_t stream_;
  std::size_t buffer_bytes_;
  Owned<void*> pinned_{nullptr, cudaFreeHost};
  std::array<Owned<cudaEvent_t>, 2> arrived_{make_event(), make_event()};
  int turn_ = 0;
};

}  // namespace mrirecon::cuda

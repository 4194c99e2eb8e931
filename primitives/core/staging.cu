#include <algorithm>

#include "primitives/core/host_memory.hpp"
#include "primitives/core/staging.cuh"

namespace mrirecon::cuda {

Staging::Staging(cudaStream_t stream, std::size_t buffer_bytes) : stream_(stream), buffer_bytes_(buffer_bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, 2 * buffer_bytes_));
  pinned_.reset(memory);
}

void Staging::send(int turn, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
  check(cudaEventRecord(arrived_[turn].get(), stream_));
}

void Staging::await(int turn) { check(cudaEventSynchronize(arrived_[turn].get())); }

void Staging::upload(char* to, const char* from, std::size_t bytes) {
  for (std::size_t first = 0; first < bytes; first += buffer_bytes_, turn_ ^= 1) {
    const std::size_t size = std::min(buffer_bytes_, bytes - first);
    await(turn_);
    copy_on_host(buffer(turn_), from + first, size);
    send(turn_, to + first, buffer(turn_), size);
  }
}

void Staging::download(char* to, const char* from, std::size_t bytes) {
  const auto size_at = [&](std::size_t first) { return std::min(buffer_bytes_, bytes - first); };
  send(turn_, buffer(turn_), from, size_at(0));
  for (std::size_t first = 0; first < bytes; first += buffer_bytes_, turn_ ^= 1) {
    const std::size_t next = first + buffer_bytes_;
    if (next < bytes) send(turn_ ^ 1, buffer(turn_ ^ 1), from + next, size_at(next));
    await(turn_);
    copy_on_host(to + first, buffer(turn_), size_at(first));
  }
}

}  // namespace mrirecon::cuda

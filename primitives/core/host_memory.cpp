#include "primitives/core/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
constexpr std::size_t piece_bytes = std::size_t{256} << 10;

/// Each thread takes a run of neighbouring pieces.
template <class Work>
void in_pieces(std::size_t bytes, std::size_t piece, const Work& work) {
#pragma omp parallel for schedule(static) if (bytes > 4 * piece)
  for (std::size_t first = 0; first < bytes; first += piece) work(first, std::min(piece, bytes - first));
}

}  // namespace

void* allocate_on_host(std::size_t bytes) {
  const bool huge = bytes >= huge_page_bytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page_bytes : 64, bytes) != 0) {
    throw Error("out of memory while allocating {} MiB", bytes >> 20);
  }
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void zero_on_host(void* memory, std::size_t bytes) {
  in_pieces(bytes, piece_bytes,
            [=](std::size_t first, std::size_t size) { std::memset(static_cast<char*>(memory) + first, 0, size); });
}

void copy_on_host(void* to, const void* from, std::size_t bytes) {
  in_pieces(bytes, piece_bytes, [=](std::size_t first, std::size_t size) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, size);
  });
}

void prepare_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) == nullptr) return;
  bytes -= bytes % huge_page_bytes;
  madvise(memory, bytes, MADV_HUGEPAGE);
  in_pieces(bytes, huge_page_bytes, [=](std::size_t first, std::size_t size) {
    madvise(static_cast<char*>(memory) + first, size, MADV_POPULATE_WRITE);
  });
}

}  // namespace mrirecon

#pragma once

#include <cstddef>
#include <cstdlib>
#include <vector>

/// Large arrays on the host. One thread takes longer to touch a gigabyte of small pages than a GPU to solve for it, so
/// they get huge pages, and the threads share the first touch.
namespace mrirecon {

/// Aligned for any vector, and freed by std::free.
void* allocate_on_host(std::size_t bytes);
void zero_on_host(void* memory, std::size_t bytes);
void copy_on_host(void* to, const void* from, std::size_t bytes);

/// Gives pages to memory that is about to be filled.
void prepare_pages(void* memory, std::size_t bytes);

/// Of zeros.
template <class T>
std::vector<T> large_vector(std::size_t size) {
  std::vector<T> values;
  values.reserve(size);
  prepare_pages(values.data(), size * sizeof(T));
  values.resize(size);
  return values;
}

template <class T>
struct HostAllocator {
  using value_type = T;

  HostAllocator() = default;
  template <class U>
  HostAllocator(const HostAllocator<U>& /*other*/) {}

  T* allocate(std::size_t size) { return static_cast<T*>(allocate_on_host(size * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*size*/) { std::free(memory); }
  void construct(T* /*element*/) {}
  bool operator==(const HostAllocator&) const = default;
};

/// A vector of plain numbers that leaves new elements unset, unless it is given a value for them.
template <class T>
using HostArray = std::vector<T, HostAllocator<T>>;

}  // namespace mrirecon

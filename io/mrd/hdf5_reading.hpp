#pragma once

#include <filesystem>
#include <memory>

#include "io/mrd/hdf5.hpp"

namespace mrirecon::hdf5 {

/// The memory that HDF5 reads variable-length data into. It is reused from block to block, and its fixed size stops a
/// damaged length from allocating.
class Arena {
 public:
  Arena() {
    check(H5Pset_vlen_mem_manager(
        transfer_, allocate, this, [](void* /*memory*/, void* /*arena*/) {}, nullptr));
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() = default;

  void reset(std::size_t bytes) {
    if (bytes > capacity_) memory_ = std::make_unique_for_overwrite<std::byte[]>(capacity_ = bytes);
    used_ = 0;
  }
  [[nodiscard]] hid_t transfer() const { return transfer_; }

 private:
  static void* allocate(std::size_t bytes, void* self) {
    Arena& arena = *static_cast<Arena*>(self);
    bytes = (bytes + 15) / 16 * 16;
    if (bytes > arena.capacity_ - arena.used_) return nullptr;
    return arena.memory_.get() + std::exchange(arena.used_, arena.used_ + bytes);
  }

  Id transfer_{H5Pcreate(H5P_DATASET_XFER)};
  std::unique_ptr<std::byte[]> memory_;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

/// Read-only, without a lock, and apart from any other opening of the file.
Id open_file(const std::filesystem::path& path);

/// A dataset that is one string, of fixed or variable length and in any character set.
std::string read_xml(hid_t group, const char* name);

}  // namespace mrirecon::hdf5

#include "io/mrd/hdf5_chunks.hpp"

#include <algorithm>
#include <cstring>

#include "io/mrd/hdf5_reading.hpp"
#include "primitives/core/parallel.hpp"

namespace mrirecon::hdf5 {
namespace {

bool add_byte_runs(hid_t stored, hid_t wanted, std::size_t from, std::size_t to, std::vector<ByteRun>& runs) {
  if (H5Tget_class(stored) != H5T_COMPOUND || H5Tget_class(wanted) != H5T_COMPOUND) {
    const bool is_place = H5Tget_class(stored) == H5T_VLEN && H5Tget_class(wanted) == H5T_OPAQUE;
    if (H5Tget_size(stored) != H5Tget_size(wanted) || !(is_place || H5Tequal(stored, wanted) > 0)) return false;
    runs.push_back({static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to),
                    static_cast<std::uint32_t>(H5Tget_size(wanted))});
    return true;
  }
  for (int member = 0; member < check(H5Tget_nmembers(wanted)); ++member) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(wanted, member), H5free_memory);
    check(name ? 0 : -1);
    const int own = H5Tget_member_index(stored, name.get());
    if (own >= 0 &&
        !add_byte_runs(Id(H5Tget_member_type(stored, own)), Id(H5Tget_member_type(wanted, member)),
                       from + H5Tget_member_offset(stored, own), to + H5Tget_member_offset(wanted, member), runs))
      return false;
  }
  return true;
}

/// The structures of a file whose addresses and lengths have eight bytes.
class Structures {
 public:
  Structures(const std::filesystem::path& path, std::uint64_t base)
      : file_(File::open(path)), base_(base), bytes_(file_.size() - std::min(base, file_.size())) {}

  /// The B-tree of a dataset whose chunks each hold one record.
  [[nodiscard]] std::optional<std::uint64_t> chunk_tree(std::uint64_t header, std::size_t record_bytes) const {
    constexpr std::uint64_t layout_message = 8;
    constexpr std::uint64_t continuation_message = 16;
    constexpr std::size_t most_blocks = 64;
    const Bytes prefix = read(header, 16);
    if (prefix.empty() || number_at(&prefix[0], 1) != 1) return std::nullopt;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> blocks{{header + 16, number_at(&prefix[8], 4)}};
    for (std::size_t b = 0; b < std::min(blocks.size(), most_blocks); ++b) {
      const Bytes block = read(blocks[b].first, blocks[b].second);
      for (std::size_t at = 0, size = 0; at + 8 <= block.size(); at += 8 + size) {
        const std::uint64_t type = number_at(&block[at], 2);
        size = number_at(&block[at + 2], 2);
        if (at + 8 + size > block.size()) return std::nullopt;
        const std::byte* body = block.data() + at + 8;
        if (type == continuation_message && size >= 16) blocks.emplace_back(number_at(body, 8), number_at(body + 8, 8));
        if (type != layout_message || size < 19) continue;
        // These are version 3, the chunked class, and the two axes of records and of their bytes.
        const bool fits =
            number_at(body, 3) == 0x020203 && number_at(body + 11, 4) == 1 && number_at(body + 15, 4) == record_bytes;
        return fits ? std::optional(number_at(body + 3, 8)) : std::nullopt;
      }
    }
    return std::nullopt;
  }

  /// Appends the offsets of the chunks below a node, which must be lower than `parent_level`. Returns false unless they
  /// are those of the next records, in order. No node is empty, so none can be visited twice.
  bool add_chunks(std::uint64_t node, std::uint64_t parent_level, std::size_t record_bytes,
                  std::vector<std::uint64_t>& offsets) const {
    constexpr std::size_t head_bytes = 24;
    // An entry has the chunk's size, its filter mask, its place along both axes, and the address of it or of a child.
    constexpr std::size_t entry_bytes = 32;
    const Bytes head = read(node, head_bytes);
    if (head.empty() || std::memcmp(head.data(), "TREE\1", 5) != 0) return false;
    const std::uint64_t level = number_at(&head[5], 1);
    const Bytes entries = read(node + head_bytes, entry_bytes * number_at(&head[6], 2));
    if (level >= parent_level || entries.empty()) return false;
    for (std::size_t at = 0; at < entries.size(); at += entry_bytes) {
      const std::uint64_t address = number_at(&entries[at + 24], 8);
      if (level > 0) {
        if (!add_chunks(address, level, record_bytes, offsets)) return false;
        continue;
      }
      if (number_at(&entries[at], 4) != record_bytes || number_at(&entries[at + 8], 8) != offsets.size() ||
          !holds(address, record_bytes) || offsets.size() >= bytes_ / record_bytes)
        return false;
      offsets.push_back(base_ + address);
    }
    return true;
  }

 private:
  using Bytes = std::vector<std::byte>;

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return address <= bytes_ && bytes <= bytes_ - address;
  }

  /// Empty if they do not lie in the file, or are more than any such structure has.
  [[nodiscard]] Bytes read(std::uint64_t address, std::uint64_t count) const {
    Bytes bytes(holds(address, count) && count <= (1U << 22U) ? count : 0);
    file_.read(base_ + address, bytes.data(), bytes.size());
    return bytes;
  }

  File file_;
  std::uint64_t base_;
  std::uint64_t bytes_;
};

}  // namespace

std::optional<std::vector<ByteRun>> byte_runs(hid_t stored, hid_t wanted) {
  std::vector<ByteRun> members;
  if (!add_byte_runs(stored, wanted, 0, 0, members)) return std::nullopt;
  std::vector<ByteRun> runs;
  for (const ByteRun& next : members) {
    if (runs.empty() || runs.back().from + runs.back().bytes != next.from ||
        runs.back().to + runs.back().bytes != next.to)
      runs.push_back({next.from, next.to, 0});
    runs.back().bytes += next.bytes;
  }
  return runs;
}

std::optional<std::vector<std::uint64_t>> record_offsets(hid_t dataset, const HeapLayout& layout,
                                                         std::size_t record_bytes) {
  constexpr std::uint64_t most_levels = 32;
  if (layout.address_bytes != 8 || layout.length_bytes != 8 || H5Pget_nfilters(Id(H5Dget_create_plist(dataset))) != 0)
    return std::nullopt;
  // HDF5 numbers an object by the address of its header.
  H5G_stat_t object{};
  check(H5Gget_objinfo(dataset, ".", true, &object));
  const Structures file(file_name(dataset), layout.base);
  const std::optional<std::uint64_t> tree = file.chunk_tree(object.objno[0], record_bytes);
  std::vector<std::uint64_t> offsets;
  if (!tree || !file.add_chunks(*tree, most_levels, record_bytes, offsets) ||
      std::ssize(offsets) != H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))))
    return std::nullopt;
  return offsets;
}

void read_records(const File& file, std::span<const std::uint64_t> offsets, std::size_t stored_bytes,
                  std::span<const ByteRun> runs, void* to, std::size_t wanted_bytes) {
  constexpr Index share = 64;
  // Records that lie this close together are fetched by one call.
  constexpr std::uint64_t window_bytes = 8192;
  for (const ByteRun& run : runs) {
    if (std::size_t{run.from} + run.bytes > stored_bytes || std::size_t{run.to} + run.bytes > wanted_bytes)
      refuse_damaged("the description of its records is not consistent");
  }
  in_parallel<std::vector<char>>(ceil_div(std::ssize(offsets), share), [&](std::vector<char>& window, Index number) {
    const Index last = std::min((number + 1) * share, std::ssize(offsets));
    for (Index first = number * share, end = first + 1; first < last; first = end++) {
      while (end < last && offsets[end] > offsets[end - 1] && offsets[end] - offsets[first] < window_bytes) ++end;
      window.resize(offsets[end - 1] - offsets[first] + stored_bytes);
      file.read(offsets[first], window.data(), window.size());
      for (Index i = first; i < end; ++i) {
        for (const ByteRun& run : runs) {
          std::memcpy(static_cast<char*>(to) + i * wanted_bytes + run.to,
                      window.data() + (offsets[i] - offsets[first]) + run.from, run.bytes);
        }
      }
    }
  });
}

}  // namespace mrirecon::hdf5

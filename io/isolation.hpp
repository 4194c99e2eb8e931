#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

/// HDF5 trusts a file's own description of itself. A damaged one can crash it, hang it, or make it allocate without
/// bound, and no check ahead of it can rule that out. A program can therefore have it parse in a child process.
namespace mrirecon {

/// From now on `parse_isolated` forks. This is for a program: a library must not fork its host.
void isolate_parsers();

using TakeBlock = std::function<void(std::string_view)>;

/// Runs `parse`, whose only effect may be to hand blocks of bytes to `take`. What it throws is thrown here. Returns
/// false if it crashed, or ran past the time and memory that a file of that size can justify.
[[nodiscard]] bool parse_isolated(std::uint64_t file_bytes, const std::function<void(const TakeBlock&)>& parse,
                                  const TakeBlock& take);

/// For a `parse` that follows a link to a file of another size.
void allow_for_file(std::uint64_t file_bytes);

}  // namespace mrirecon

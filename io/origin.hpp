#pragma once

#include <filesystem>

namespace mrirecon {

/// What made a file, as far as that decides whether an output may replace it.
enum class Origin {
  /// An image, a report or the like, which can be made again.
  derived,
  /// Raw data that one of these subcommands wrote.
  simulate,
  convert,
  /// Any other raw data, and whatever cannot be told from them.
  unknown
};

/// Tells the origin of an existing regular file by its content.
Origin origin_of(const std::filesystem::path& path);

/// What a BART header says of an array with this origin, since its values cannot tell.
const char* creator_of(Origin origin);

}  // namespace mrirecon

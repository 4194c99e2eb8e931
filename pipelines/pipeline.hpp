#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

enum class FieldMapUse { optional, required, refused };

/// A row of the table of pipelines. The members after `method` are what has to be known before a scan has been seen.
struct Pipeline {
  const char* name;
  const char* summary;
  /// Decides how to reconstruct a scan, or throws if the scan or the options do not suit.
  Method (*method)(const Request&);
  std::vector<OwnOption> options = {};
  FieldMapUse field_map = FieldMapUse::optional;
  /// The kind of contrasts that it fits maps to, if it does. A stream then waits for the whole scan.
  std::optional<ContrastKind> fits = {};
  /// Whether it takes each frame as it comes, and goes on from the one before.
  bool is_real_time = false;
};

std::span<const Pipeline> all_pipelines();

/// Null for a name that is not in the table, such as "auto".
const Pipeline* find_pipeline(std::string_view name);

}  // namespace mrirecon

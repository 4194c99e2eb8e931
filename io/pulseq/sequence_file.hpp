#pragma once

#include <filesystem>

#include "io/pulseq/sampling.hpp"

/// A .seq on disk. Its signature is the MD5 of its text, which a Siemens scan records.
namespace mrirecon::pulseq {

struct SequenceFile {
  Sequence sequence;
  /// As it states it, or else the MD5 of all its text.
  std::string signature;
  Warnings warnings;
};

bool is_sequence_file(const std::filesystem::path& path);

/// Throws if the text has changed since it was signed.
SequenceFile read_sequence_file(const std::filesystem::path& path);

/// The .seq in a folder that states this signature.
std::optional<SequenceFile> find_sequence(const std::filesystem::path& folder, const std::string& signature);

}  // namespace mrirecon::pulseq

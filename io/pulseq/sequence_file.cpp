#include "io/pulseq/sequence_file.hpp"

#include <itksys/MD5.h>

#include <algorithm>
#include <set>

#include "io/files.hpp"
#include "io/mrd/xml.hpp"
#include "io/pulseq/sections.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::pulseq {
namespace {

std::string md5_of(std::string_view text) {
  const std::unique_ptr<itksysMD5, void (*)(itksysMD5*)> md5(itksysMD5_New(), itksysMD5_Delete);
  itksysMD5_Initialize(md5.get());
  itksysMD5_Append(md5.get(), reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  std::string hex(32, '\0');
  itksysMD5_FinalizeHex(md5.get(), hex.data());
  return hex;
}

/// The text as it was written, before an editor gave it a byte order mark, CR LF or tabs.
std::string as_written(std::string_view text) {
  std::string plain(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::erase(plain, '\r');
  std::ranges::replace(plain, '\t', ' ');
  return plain;
}

struct Signature {
  /// Where the signed text ends.
  std::size_t end;
  bool is_md5;
  std::string hash;
};

std::optional<Signature> signature_in(std::string_view text) {
  constexpr std::string_view heading = "\n[SIGNATURE]";
  const std::size_t start = text.rfind(heading);
  if (start == std::string_view::npos) return std::nullopt;
  Signature signature{start - (start > 0 && text[start - 1] == '\r' ? 1 : 0), true, {}};
  for (Lines row("SIGNATURE", text.substr(start + heading.size())); row.next();) {
    if (row.takes("Type")) signature.is_md5 = xml::lower_case(std::string(row.word())) == "md5";
    if (row.takes("Hash")) signature.hash = xml::lower_case(std::string(row.word().substr(0, 128)));
  }
  return signature;
}

std::string part_of(const File& file, std::uint64_t offset, std::uint64_t most) {
  std::string text(std::min(most, file.size() - offset), '\0');
  file.read(offset, text.data(), text.size());
  return text;
}

}  // namespace

bool is_sequence_file(const std::filesystem::path& path) {
  return xml::lower_case(path.extension().string()) == ".seq";
}

SequenceFile read_sequence_file(const std::filesystem::path& path) {
  check_readable(path);
  const File file = File::open(path);
  if (file.size() > limits::sequence_bytes)
    throw Error("the sequence has {} bytes, and the limit is {}", file.size(), limits::sequence_bytes);
  const std::string text = part_of(file, 0, file.size());
  SequenceFile read{parse_sequence(text)};
  const std::optional<Signature> signature = signature_in(text);
  read.signature = signature ? signature->hash : md5_of(as_written(text));
  if (!signature || !signature->is_md5) return read;
  const std::string_view body = std::string_view(text).substr(0, signature->end);
  if (md5_of(body) == signature->hash || md5_of(as_written(body)) == signature->hash) return read;
  // A tab may stand for any number of spaces, so such a text can be neither confirmed nor refuted.
  if (body.find('\t') == std::string_view::npos)
    throw Error("{} has changed since its MD5 signature was made; use the file as it was written", path.string());
  read.warnings["signature"] = "the sequence's spaces have been turned into tabs, so its signature cannot be checked";
  return read;
}

std::optional<SequenceFile> find_sequence(const std::filesystem::path& folder, const std::string& signature) {
  std::set<std::filesystem::path> candidates;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (is_sequence_file(entry.path()) && entry.is_regular_file(ignored)) candidates.insert(entry.path());
  }
  // An edited copy may lie beside the true one, so its fault is named only if there is no other.
  std::exception_ptr fault;
  for (const std::filesystem::path& path : candidates) {
    bool states_it = false;
    try {
      constexpr std::uint64_t tail_bytes = 4096;
      const File file = File::open(path);
      const auto stated = signature_in(part_of(file, file.size() - std::min(file.size(), tail_bytes), tail_bytes));
      states_it = stated && stated->hash == signature;
      if (states_it) return read_sequence_file(path);
    } catch (const Error&) {
      if (states_it) fault = std::current_exception();
    }
  }
  if (fault) std::rethrow_exception(fault);
  return std::nullopt;
}

}  // namespace mrirecon::pulseq

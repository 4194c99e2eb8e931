#include "io/output_file.hpp"

#include <zlib.h>

#include "io/files.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

// Floats with noise hold runs of zeros and nothing else to find, so looking only for runs is as good and far quicker.
OutputFile::OutputFile(const std::filesystem::path& path)
    : name_(path.filename()), file_(gzopen(path.c_str(), path.extension() == ".gz" ? "wb1R" : "wbT"), gzclose) {
  if (!file_) fail();
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::close() {
  if (gzclose(file_.release()) != Z_OK) fail();
}

void OutputFile::fail() const { throw Error("cannot write {}: {}", name_, system_reason()); }

}  // namespace mrirecon

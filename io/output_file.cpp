#include "io/output_file.hpp"

#include <omp.h>
#include <zlib.h>

#include <array>
#include <span>
#include <vector>

#include "io/files.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"

namespace mrirecon {
namespace {

constexpr std::size_t deflated_piece_bytes = std::size_t{256} << 10;

/// Deflate blocks that end on a whole byte, and so can be strung together with those of other pieces.
std::string deflate_piece(std::span<Bytef> piece) {
  z_stream stream{};
  // Floats with noise hold runs of zeros and nothing else to find, so looking only for runs is as good and far quicker.
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> open(&stream, deflateEnd);
  // The bound leaves out the empty block of a flush.
  std::string blocks(deflateBound(&stream, piece.size()) + 16, '\0');
  stream.next_in = piece.data();
  stream.avail_in = piece.size();
  stream.next_out = reinterpret_cast<Bytef*>(blocks.data());
  stream.avail_out = blocks.size();
  if (deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0) throw Error("zlib failed to compress an image");
  blocks.resize(stream.total_out);
  return blocks;
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path)
    : name_(path.filename()),
      compresses_(path.extension() == ".gz"),
      file_(std::fopen(path.c_str(), "wbe"), std::fclose) {
  if (!file_) fail();
  // This is the header of RFC 1952: deflate, no name and no time, the fastest level, and Unix.
  if (compresses_) put(bytes_of(std::array<std::uint8_t, 10>{0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 4, 3}));
}

void OutputFile::write(std::string_view bytes) {
  if (!compresses_) return put(bytes);
  const std::size_t enough = 2 * deflated_piece_bytes * omp_get_max_threads();
  while (!bytes.empty()) {
    const std::string_view some = bytes.substr(0, deflated_piece_bytes - pending_.size() % deflated_piece_bytes);
    pending_ += some;
    bytes.remove_prefix(some.size());
    if (pending_.size() >= enough) compress_pending();
  }
}

void OutputFile::compress_pending() {
  struct Piece {
    std::string blocks;
    uLong checksum = 0;
    std::size_t bytes = 0;
  };
  std::vector<Piece> pieces(ceil_div(std::ssize(pending_), deflated_piece_bytes));
  in_parallel(std::ssize(pieces), [&](Index i) {
    const std::size_t first = i * deflated_piece_bytes;
    const std::span plain(reinterpret_cast<Bytef*>(pending_.data()) + first,
                          std::min(deflated_piece_bytes, pending_.size() - first));
    pieces[i] = {deflate_piece(plain), crc32_z(0, plain.data(), plain.size()), plain.size()};
  });
  for (const Piece& piece : pieces) {
    put(piece.blocks);
    checksum_ = crc32_combine(checksum_, piece.checksum, static_cast<z_off_t>(piece.bytes));
    length_ += piece.bytes;
  }
  pending_.clear();
}

void OutputFile::close() {
  if (compresses_) {
    compress_pending();
    // An empty block ends the stream.
    put(bytes_of(std::array<std::uint8_t, 2>{3, 0}));
    put(bytes_of(std::array{checksum_, length_}));
  }
  if (std::fclose(file_.release()) != 0) fail();
}

void OutputFile::put(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::fail() const { throw Error("cannot write {}: {}", name_, system_reason()); }

}  // namespace mrirecon

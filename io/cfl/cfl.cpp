#include "io/cfl/cfl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <sstream>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"

namespace mrirecon::cfl {
namespace {

bool has_ending(const std::filesystem::path& path) { return path.extension() == ".cfl" || path.extension() == ".hdr"; }

std::filesystem::path with_ending(std::filesystem::path path, const char* ending) {
  return has_ending(path) ? path.replace_extension(ending) : path.concat(ending);
}

File open_data(const std::filesystem::path& path) {
  check_readable(data_file(path));
  return File::open(data_file(path));
}

}  // namespace

Extents::Extents(std::initializer_list<Index> first) : array{} {
  std::fill(std::ranges::copy(first, begin()).out, end(), 1);
}

Index Extents::stride(int axis) const {
  return std::accumulate(begin(), begin() + axis, Index{1}, std::multiplies<>());
}

bool names_array(const std::filesystem::path& path) {
  std::error_code ignored;
  return has_ending(path) || (!exists(path, ignored) && exists(data_file(path), ignored));
}

std::filesystem::path data_file(const std::filesystem::path& path) { return with_ending(path, ".cfl"); }
std::filesystem::path header_file(const std::filesystem::path& path) { return with_ending(path, ".hdr"); }

Extents read_extents(const std::filesystem::path& array) {
  const std::filesystem::path path = header_file(array);
  check_readable(path);
  std::ifstream file(path);
  std::string line;
  while (std::getline(file, line)) {
    // Editors on Windows add a byte order mark, and a carriage return to each line.
    line.erase(0, line.find_first_not_of("\xEF\xBB\xBF \t\r"));
    if (!line.empty() && !line.starts_with('#')) break;
  }
  std::istringstream numbers(line);
  Extents extents;
  std::size_t axis = 0;
  double elements = 1;
  for (Index extent = 0; numbers >> extent; ++axis) {
    elements *= static_cast<double>(extent);
    if (extent < 1 || elements > 1e15 || (axis >= extents.size() && extent > 1)) break;
    if (axis < extents.size()) extents[axis] = extent;
  }
  if (axis == 0 || !numbers.eof() || !numbers.fail())
    throw Error("{} does not list the extents of a BART array", path.string());
  return extents;
}

std::string read_creator(const std::filesystem::path& array) {
  check_readable(header_file(array));
  std::ifstream file(header_file(array));
  std::string line;
  while (std::getline(file, line) && line != "# Creator") {
  }
  return std::getline(file, line) ? line : "";
}

Reader::Reader(const std::filesystem::path& path) : file_(open_data(path)), extents_(read_extents(path)) {
  const std::uintmax_t bytes = extents_.elements() * sizeof(Complex);
  if (file_.size() != bytes) {
    throw Error("{} is truncated or does not match its .hdr: it has {} bytes, not {}", data_file(path).string(),
                file_.size(), bytes);
  }
}

HostArray<Complex> Reader::read_whole() const {
  constexpr Index piece = Index{1} << 17;
  const Index size = extents_.elements();
  HostArray<Complex> values(size);
  in_parallel(ceil_div(size, piece), [&](Index i) {
    read(i * piece, std::span(values).subspan(i * piece, std::min(piece, size - i * piece)));
  });
  return values;
}

Array read(const std::filesystem::path& path) {
  const Reader reader(path);
  return {reader.extents(), reader.read_whole()};
}

void write_extents(const std::filesystem::path& array, const Extents& extents, Origin origin) {
  write_file(header_file(array), fmt::format("# Dimensions\n{}\n# Creator\n{}\n",
                                             fmt::join(extents.begin(), extents.end(), " "), creator_of(origin)));
}

void write(const std::filesystem::path& path, const Extents& extents, std::span<const Complex> values, Origin origin) {
  write_extents(path, extents, origin);
  write_file(data_file(path), bytes_of(values));
}

}  // namespace mrirecon::cfl

#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <vector>

#include "io/files.hpp"
#include "io/origin.hpp"
#include "primitives/core/complex.hpp"
#include "primitives/core/host_memory.hpp"
#include "primitives/core/shape.hpp"

/// BART's arrays: NAME.hdr lists the extents, and NAME.cfl holds complex floats with the first axis fastest.
namespace mrirecon::cfl {

/// The axes past the three of space that have a meaning here.
enum Axis { coil = 3, echo = 5, time = 10, phase = 11, slice = 13, average = 14 };

struct Extents : std::array<Index, 16> {
  Extents(std::initializer_list<Index> first = {});

  /// The elements in all axes before this one.
  [[nodiscard]] Index stride(int axis) const;
  [[nodiscard]] Index elements() const { return stride(16); }
};

struct Array {
  Extents extents;
  HostArray<Complex> values;
};

/// An array that is read in parts, by any number of threads.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  [[nodiscard]] const Extents& extents() const { return extents_; }
  void read(Index first, std::span<Complex> to) const {
    file_.read(first * sizeof(Complex), to.data(), to.size_bytes());
  }
  [[nodiscard]] HostArray<Complex> read_whole() const;

 private:
  File file_;
  Extents extents_;
};

/// Whether the path ends in .cfl or .hdr, or is the bare name of such a pair, as BART takes them.
bool names_array(const std::filesystem::path& path);
std::filesystem::path data_file(const std::filesystem::path& path);
std::filesystem::path header_file(const std::filesystem::path& path);

Extents read_extents(const std::filesystem::path& array);
/// The program that the header names as its maker, if any.
std::string read_creator(const std::filesystem::path& array);
Array read(const std::filesystem::path& path);
void write_extents(const std::filesystem::path& array, const Extents& extents, Origin origin);
void write(const std::filesystem::path& path, const Extents& extents, std::span<const Complex> values,
           Origin origin = Origin::convert);

}  // namespace mrirecon::cfl

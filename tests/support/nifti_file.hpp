#pragma once

#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <vector>

#include "primitives/core/shape.hpp"

namespace mrirecon::test {

/// A NIfTI-1 file read by the offsets of the standard, without ITK.
class NiftiFile {
 public:
  explicit NiftiFile(const std::filesystem::path& path) {
    gzFile file = gzopen(path.c_str(), "rb");
    std::vector<char> block(65536);
    for (int count = 0; (count = gzread(file, block.data(), block.size())) > 0;) {
      bytes_.insert(bytes_.end(), block.begin(), block.begin() + count);
    }
    gzclose(file);
  }

  [[nodiscard]] std::vector<int> extents() const {
    std::vector<int> sizes(field<std::int16_t>(40));
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] = field<std::int16_t>(42 + 2 * axis);
    return sizes;
  }
  [[nodiscard]] int data_type() const { return field<std::int16_t>(70); }

  /// By the sform, in RAS millimetres.
  [[nodiscard]] Triple<double> position(const Shape& voxel) const {
    Triple<double> result{};
    for (int row = 0; row < 3; ++row) {
      result[row] = field<float>(280 + 16 * row + 12);
      for (int axis = 0; axis < 3; ++axis)
        result[row] += field<float>(280 + 16 * row + 4 * axis) * static_cast<double>(voxel[axis]);
    }
    return result;
  }

  [[nodiscard]] std::vector<float> values() const {
    const auto start = static_cast<std::size_t>(field<float>(108));
    if (data_type() == 4 || data_type() == 512) {
      std::vector<float> scaled;
      for (std::size_t at = start; at < bytes_.size(); at += 2)
        scaled.push_back(field<float>(112) * field<std::int16_t>(at) + field<float>(116));
      return scaled;
    }
    std::vector<float> floats((bytes_.size() - start) / sizeof(float));
    std::memcpy(floats.data(), bytes_.data() + start, floats.size() * sizeof(float));
    return floats;
  }

 private:
  template <class T>
  [[nodiscard]] T field(std::size_t offset) const {
    T value;
    std::memcpy(&value, &bytes_.at(offset), sizeof value);
    return value;
  }

  std::vector<char> bytes_;
};

}  // namespace mrirecon::test

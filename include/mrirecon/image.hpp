#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mrirecon/base.hpp"

namespace mrirecon::v1 {

enum class Counter { slice, contrast, phase, repetition, set };

/// Frames of one volume, with its place in the patient. It never changes, and its copies share their values.
class MRIRECON_API Image {
 public:
  /// Empty for a pipeline's main image, and else a word such as "m0" or "gfactor".
  [[nodiscard]] std::string name() const;
  /// "ms", "Hz", "1" for a ratio, or empty for the scan's own.
  [[nodiscard]] std::string units() const;

  /// Along read, phase and slice, and the frames. The first axis runs fastest.
  [[nodiscard]] std::array<std::int64_t, 4> shape() const;
  [[nodiscard]] bool is_complex() const;
  /// Each throws for the other kind of image. The memory lasts as long as the image or a copy does.
  [[nodiscard]] std::span<const float> values() const;
  [[nodiscard]] std::span<const Complex> complex_values() const;

  /// The rows of the matrix that takes a voxel's (read, phase, slice, 1) to its centre in the patient: millimetres to
  /// the left, the back and the head, as in ISMRMRD and DICOM.
  [[nodiscard]] std::array<std::array<double, 4>, 4> voxel_to_lps() const;

  /// Of the acquisitions behind one frame, at one index along the slice axis.
  [[nodiscard]] int counter(Counter which, std::int64_t frame = 0, std::int64_t plane = 0) const;
  /// The ISMRMRD ImageHeader of the slice or slab there: its series, counters and time stamps, and where it lay then.
  [[nodiscard]] std::array<std::byte, 198> mrd_header(std::int64_t frame = 0, std::int64_t plane = 0) const;

 private:
  friend struct Access;
  struct State;
  Image() = default;
  std::shared_ptr<const State> state_;
};

/// What a finished reconstruction has to show.
class MRIRECON_API Result {
 public:
  /// The main image comes first. Slices that do not form one volume come as several images of one name. There are none
  /// where they went to files or to a callback.
  [[nodiscard]] std::vector<Image> images() const;
  /// Reasons to doubt the images. Show them to whoever looks at those.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The JSON that the command's --report writes. A reconstructor's has no solves or times of stages.
  [[nodiscard]] std::string report() const;

 private:
  friend struct Access;
  struct State;
  Result() = default;
  std::shared_ptr<const State> state_;
};

}  // namespace mrirecon::v1

#pragma once

#include <filesystem>
#include <optional>

#include "mrirecon/image.hpp"
#include "mrirecon/operators.hpp"

namespace mrirecon::v1 {

/// One image's data as `sense` would solve them: corrected, averaged, whitened and compressed, and obeying the signal
/// model. Its arrays are on the host, and last as long as the batch or a copy does.
class MRIRECON_API Batch {
 public:
  /// Of the image: read, phase and partition, and then the slices if several are excited at once. It includes any
  /// oversampling, which is cropped when the image is written.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] std::int64_t channels() const;
  [[nodiscard]] int counter(Counter which) const;
  /// As an `Image`'s, for the first slice.
  [[nodiscard]] std::array<std::array<double, 4>, 4> voxel_to_lps() const;

  /// [channel][sample]. Times `scale` they are in the scan's units.
  [[nodiscard]] std::span<const Complex> kspace() const;
  [[nodiscard]] float scale() const;
  /// [sample][3], in cycles per voxel. Cartesian samples have one too.
  [[nodiscard]] std::span<const float> trajectory() const;
  /// The share of k-space that each sample stands for, which is 0 for one that was not acquired.
  [[nodiscard]] std::span<const float> weights() const;
  /// Of a sample of `kspace`: measured, or without a noise scan estimated.
  [[nodiscard]] double noise_variance() const;
  /// [channel][voxel]
  [[nodiscard]] std::span<const Complex> coil_maps() const;

  /// From the image to `kspace`, with those weights and any field map. Its normal form is about 1 where k-space is
  /// covered.
  [[nodiscard]] Operator encoding() const;

 private:
  friend struct Access;
  struct State;
  Batch() = default;
  std::shared_ptr<const State> state_;
};

/// A scan in any format that the command reads, for a method of the caller's own. Its copies and its batches' operators
/// serve one call at a time.
class MRIRECON_API Scan {
 public:
  /// Gives the image of the batch of that number, on the scale of its `kspace`.
  using Method = std::function<void(std::int64_t number, std::span<Complex> image)>;

  /// The options are those of `reconstruct` that concern reading, calibration and the output. `device` is where the
  /// operators work, and is "cpu" by default.
  explicit Scan(const std::filesystem::path& path, const Options& options = {});

  /// The number of batches. Those of a slice follow one another, and are read fastest in order.
  [[nodiscard]] std::int64_t size() const;
  /// Throws for an image whose shots or averages cannot be joined in k-space.
  [[nodiscard]] Batch batch(std::int64_t number) const;
  /// What reading has found so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Places every batch's image in the patient: in memory, or in files as `reconstruct_to_file` writes them.
  [[nodiscard]] Result images(const Method& method) const;
  [[nodiscard]] Result write(const std::filesystem::path& output, const Method& method) const;

 private:
  friend struct Access;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace mrirecon::v1

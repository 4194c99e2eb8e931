#pragma once

#include "mrirecon/image.hpp"

namespace mrirecon::v1 {

/// Reconstructs one scan while its acquisitions arrive. The work and the callbacks run inside `push` and `finish`, on
/// their thread. Once either has thrown for anything but its own arguments, or `finish` has returned, both throw.
class MRIRECON_API Reconstructor {
 public:
  /// Gets one frame of one slice or slab, as soon as it is complete.
  using OnImage = std::function<void(const Image&)>;

  /// `xml_header` is ISMRMRD's. The options are those of `reconstruct` that do not concern the scan's file, and the
  /// server's `wait` and `readouts-per-frame`. Progress is that of the images in hand.
  Reconstructor(const std::string& xml_header, const Options& options, OnImage on_image, Progress progress = {});

  /// `header` is the 340 bytes of an ISMRMRD AcquisitionHeader. The samples are [channel][sample] and the trajectory
  /// [sample][column], as there. All are copied.
  void push(std::span<const std::byte> header, std::span<const Complex> samples,
            std::span<const float> trajectory = {});

  /// Makes the images that are left. Destroying the reconstructor without this drops them.
  Result finish();

  /// From any thread, or a callback: the work in hand, or else the next call, throws `Cancelled`.
  void cancel();

  /// Those so far, which in a callback include the ones about its image. Not for use beside another thread's call.
  [[nodiscard]] std::vector<std::string> warnings() const;

  Reconstructor(Reconstructor&& other) noexcept;
  Reconstructor& operator=(Reconstructor&& other) noexcept;
  ~Reconstructor();

 private:
  friend struct Access;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace mrirecon::v1

#pragma once

#include <algorithm>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// What a step will take, known before anything is allocated. Each is stated beside the code that allocates.
struct Footprint {
  /// The bytes of the device that the step holds when it has finished, and at most while it runs.
  double kept = 0;
  double peak = 0;
  /// The bytes of the host that it needs beside those.
  double host = 0;
  /// Its arithmetic in seconds of one core: to set it up, and for each application. The constants behind these were
  /// read off the stage times of reports on an AMD EPYC with AVX2.
  double seconds = 0;
  double seconds_each = 0;

  /// This step, and then `later` while this one's memory is still held.
  Footprint operator+(const Footprint& later) const {
    return {kept + later.kept, std::max(peak, kept + later.peak), host + later.host, seconds + later.seconds,
            seconds_each + later.seconds_each};
  }
  Footprint& operator+=(const Footprint& later) { return *this = *this + later; }

  /// The same step, if it frees all that it holds at its end.
  [[nodiscard]] Footprint released() const { return {0, peak, host, seconds, seconds_each}; }

  /// The same step, if it is applied this many times and then no more.
  [[nodiscard]] Footprint applied(double times) const { return {kept, peak, host, seconds + times * seconds_each, 0}; }

  /// The same step, done this many times over in the same memory.
  [[nodiscard]] Footprint repeated(Index times) const {
    return {kept, peak, host, seconds * static_cast<double>(times), seconds_each * static_cast<double>(times)};
  }
};

/// A Buffer of this many elements.
template <class T>
Footprint held(Index count) {
  const double bytes = sizeof(T) * static_cast<double>(count);
  return {bytes, bytes};
}

/// An array of this many elements on the host.
template <class T>
Footprint on_host(Index count) {
  return {.host = held<T>(count).kept};
}

/// Work on this many elements: once, or at each application.
inline Footprint work(double nanoseconds, Index count) {
  return {.seconds = 1e-9 * nanoseconds * static_cast<double>(count)};
}
inline Footprint work_each(double nanoseconds, Index count) {
  return {.seconds_each = work(nanoseconds, count).seconds};
}

}  // namespace mrirecon

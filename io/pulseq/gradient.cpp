#include <algorithm>

#include "io/pulseq/sequence.hpp"

namespace mrirecon::pulseq {
namespace {

/// The area from the start of a straight piece of that length to a time within it.
double area_under(double from, double to, double length, double time) {
  return length > 0 ? time * (from + (to - from) * time / (2 * length)) : 0;
}

}  // namespace

double Gradient::area_until(double time, std::size_t& corner) const {
  const std::vector<double>& times = corners->times;
  const std::vector<double>& values = corners->values;
  const double t = std::clamp(time - delay, 0.0, duration);
  if (t <= times.front()) return area_under(first, amplitude * values.front(), times.front(), t);
  const double head = times.front() * (first + amplitude * values.front()) / 2;
  if (t >= times.back()) {
    return head + amplitude * corners->areas.back() +
           area_under(amplitude * values.back(), last, duration - times.back(), t - times.back());
  }
  if (times[corner + 1] < t) corner = std::lower_bound(times.begin() + corner, times.end(), t) - times.begin() - 1;
  return head + amplitude * (corners->areas[corner] + area_under(values[corner], values[corner + 1],
                                                                 times[corner + 1] - times[corner], t - times[corner]));
}

double Gradient::area_until(double time) const {
  std::size_t corner = 0;
  return area_until(time, corner);
}

double Gradient::value_at(double time) const {
  constexpr double instant = 1e-7;
  return (area_until(time + instant) - area_until(time - instant)) / (2 * instant);
}

}  // namespace mrirecon::pulseq

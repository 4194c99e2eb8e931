#include "data/trajectories.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

double ratio(Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); }

class Builder {
 public:
  /// `point(i)` gives the position of sample i.
  template <class Point>
  void add(const Counters& counters, Index samples, Index centre, std::uint64_t flags, const Point& point) {
    if (samples > 65535)
      throw Error("a readout would have {} samples and the limit is 65535; use more --readouts", samples);
    if (sequence.points.size() > (1U << 28)) throw Error("the scan would have more than 2^28 samples a coil");
    AcquisitionHeader& header = sequence.readouts.emplace_back();
    header.flags = flags;
    header.samples = samples;
    header.centre_sample = centre;
    header.counters = counters;
    for (Index i = 0; i < samples; ++i) {
      const Triple<double> k = point(i);
      sequence.points.push_back({static_cast<float>(k.x), static_cast<float>(k.y), static_cast<float>(k.z)});
    }
  }

  Sequence sequence;
};

Counters counters_of(Index line, Index partition, Index repetition) {
  Counters counters{};
  counters.line = line;
  counters.partition = partition;
  counters.repetition = repetition;
  return counters;
}

/// Readouts oversampled twice, and a block of calibration lines among the others. That of a simultaneous slice is
/// separate.
void add_lines(const Protocol& protocol, Index repetition, Builder& builder) {
  const Shape& n = protocol.matrix;
  const Index half = protocol.calibration_lines / 2;
  const auto central = [&](Index k) { return k >= -half && k < protocol.calibration_lines - half; };
  const auto add_line = [&](Index ky, Index kz, std::uint64_t flags) {
    builder.add(counters_of(ky + n.y / 2, kz + n.z / 2, repetition), 2 * n.x, n.x, flags, [&](Index i) {
      return Triple<double>{ratio(i - n.x, 2 * n.x), ratio(ky, n.y), ratio(kz, n.z)};
    });
  };
  for (Index kz = -(n.z / 2); kz < n.z - n.z / 2; ++kz) {
    for (Index ky = protocol.lowest_ky(); ky < n.y - n.y / 2; ++ky) {
      const bool imaging = ky % protocol.acceleration == 0 && kz % protocol.acceleration == 0;
      const bool is_central = central(ky) && central(kz);
      if (protocol.multiband > 1) {
        if (is_central && repetition == 0) add_line(ky, kz, bit(Flag::calibration_only));
        if (imaging) add_line(ky, kz, 0);
      } else if (protocol.acceleration > 1 && is_central) {
        add_line(ky, kz, bit(imaging ? Flag::calibration_and_imaging : Flag::calibration_only));
      } else if (imaging) {
        add_line(ky, kz, 0);
      }
    }
  }
}

/// The shots of each partition, each after three navigators, with the gradient a fifth of a cell late. An accelerated
/// scan has a separate reference.
void add_echo_trains(const Protocol& protocol, Index repetition, Builder& builder) {
  const Shape& n = protocol.matrix;
  const Trapezoid gradient = epi_gradient(protocol);
  const double middle = gradient.length_us() / 2;
  const auto area = [&](double sample) {
    return gradient.area_until(middle + (sample - static_cast<double>(n.x)) * protocol.dwell_us) -
           gradient.area_until(middle);
  };
  Counters counters = counters_of(0, 0, repetition);
  const auto add_line = [&](Index ky, std::uint64_t flags, bool reversed) {
    const Index kz = counters.partition - n.z / 2;
    counters.line = ky + n.y / 2;
    builder.add(counters, 2 * n.x, n.x, flags | (reversed ? bit(Flag::reversed) : 0), [&](Index i) {
      const double kx = area(static_cast<double>(i) + 0.5) / (-2 * area(0)) - 0.2 / static_cast<double>(n.x);
      return Triple<double>{reversed ? -kx : kx, ratio(ky, n.y), ratio(kz, n.z)};
    });
  };
  const auto add_shots = [&](Index width, Index step, Index shots, std::uint64_t flags) {
    const auto first = [&](Index size) { return -(std::min(width, size) / 2 / step * step); };
    const auto end = [&](Index size) { return std::min(width, size) - std::min(width, size) / 2; };
    for (Index kz = first(n.z); kz < end(n.z); kz += step) {
      counters.partition = kz + n.z / 2;
      for (counters.segment = 0; counters.segment < shots; ++counters.segment) {
        std::vector<Index> lines;
        for (Index ky = first(n.y) + counters.segment * step; ky < end(n.y); ky += step * shots) {
          if (ky >= protocol.lowest_ky()) lines.push_back(ky);
        }
        if (counters.average == 1) std::ranges::reverse(lines);
        for (const bool reversed : {true, false, true}) add_line(0, flags | bit(Flag::phase_correction), reversed);
        for (std::size_t i = 0; i < lines.size(); ++i) add_line(lines[i], flags, i % 2 == 1);
      }
    }
  };
  if (protocol.acceleration * protocol.multiband > 1 && repetition == 0)
    add_shots(protocol.calibration_lines, 1, 1, bit(Flag::calibration_only));
  for (; counters.average <= (protocol.opposite_blips ? 1 : 0); ++counters.average)
    add_shots(std::max(n.y, n.z), protocol.acceleration, protocol.shots, 0);
}

/// Golden-angle spokes, or in 3D the two golden means of Chan et al. (Magn. Reson. Med. 61:354, 2009).
void add_spokes(const Protocol& protocol, Index repetition, Builder& builder) {
  const bool volume = protocol.is_ball();
  const Index partitions = volume ? 1 : protocol.matrix.z;
  const Index n = std::max({protocol.matrix.x, protocol.matrix.y, protocol.matrix.z});
  const Index nyquist = std::llround(std::numbers::pi / 2 * static_cast<double>(volume ? n * n : n));
  const Index spokes = protocol.readouts > 0 ? protocol.readouts : ceil_div(nyquist, protocol.acceleration);
  const Index samples = protocol.samples > 0 ? protocol.samples : 2 * n;
  for (Index spoke = 0; spoke < spokes; ++spoke) {
    const auto turn = static_cast<double>(repetition * spokes + spoke);
    const double z = volume ? std::fmod(turn * 0.4655712318767680, 1) : 0;
    const double angle = two_pi * turn * (volume ? 0.6823278038280193 : 0.5 / std::numbers::phi);
    const Triple<double> direction{std::cos(angle) * std::sqrt(1 - z * z), std::sin(angle) * std::sqrt(1 - z * z), z};
    for (Index partition = 0; partition < partitions; ++partition) {
      builder.add(counters_of(spoke % 65536, partition, repetition), samples, samples / 2, 0, [&](Index i) {
        const double radius = ratio(i - samples / 2, samples);
        return Triple<double>{radius * direction.x, radius * direction.y,
                              radius * direction.z + ratio(partition - partitions / 2, partitions)};
      });
    }
  }
}

/// The radius, in cycles per voxel, and the angle of one arm at equal steps of length. Turns are one Nyquist cell apart
/// over the calibration region, and widen to the acceleration beyond it.
std::vector<std::pair<double, double>> spiral_arm(const Protocol& protocol, Index arms) {
  const auto n = static_cast<double>(std::max(protocol.matrix.x, protocol.matrix.y));
  const double dense = 0.75 * static_cast<double>(protocol.calibration_lines);
  constexpr double step = 0.02;
  std::vector<std::pair<double, double>> fine;
  for (double radius = 0, angle = 0; radius < n / 2;) {
    fine.emplace_back(radius / n, angle);
    const double widening =
        1 + static_cast<double>(protocol.acceleration - 1) * std::clamp((radius - dense) / 8, 0.0, 1.0);
    const double pitch = static_cast<double>(arms) * widening / two_pi;
    const double turn = step / std::hypot(radius, pitch);
    angle += turn;
    radius += pitch * turn;
  }
  const Index samples = protocol.samples > 0 ? protocol.samples : ceil_div(std::ssize(fine), 25);
  std::vector<std::pair<double, double>> arm(samples);
  for (Index i = 0; i < samples; ++i) arm[i] = fine[i * std::ssize(fine) / samples];
  return arm;
}

void add_spirals(const Protocol& protocol, Index repetition, Builder& builder) {
  const Shape& n = protocol.matrix;
  const Index arms = protocol.readouts > 0 ? protocol.readouts : ceil_div(std::max(n.x, n.y), 16);
  const auto arm = spiral_arm(protocol, arms);
  // A contrast of a series has one interleaf, turned by the golden angle from the one before.
  const bool is_series = protocol.series != SeriesKind::none;
  const double turned = is_series ? static_cast<double>(repetition) / std::numbers::phi : 0;
  const Index taken = is_series ? 1 : arms;
  // Breathing is followed from one pass through the partitions to the next.
  const bool partitions_first = protocol.breathing_mm > 0;
  for (Index shot = 0; shot < n.z * taken; ++shot) {
    const Index partition = partitions_first ? shot % n.z : shot / taken;
    const Index number = partitions_first ? shot / n.z : shot % taken;
    builder.add(counters_of(number, partition, repetition), std::ssize(arm), 0, 0, [&](Index i) {
      const double angle = arm[i].second + two_pi * (ratio(number, arms) + turned);
      return Triple<double>{arm[i].first * std::cos(angle), arm[i].first * std::sin(angle),
                            ratio(partition - n.z / 2, n.z)};
    });
  }
}

void add_times(const Protocol& protocol, Sequence& sequence) {
  const bool train = protocol.trajectory == TrajectoryKind::epi;
  for (const AcquisitionHeader& readout : sequence.readouts) {
    const Index blip = readout.has_any(Flag::calibration_only) ? 1 : protocol.acceleration * protocol.shots;
    const Index step = readout.counters.average == 1 ? -blip : blip;
    const double line_us =
        train ? ratio(readout.counters.line - protocol.matrix.y / 2, step) * epi_gradient(protocol).length_us() +
                    protocol.dwell_us / 2
              : 0;
    for (Index i = 0; i < readout.samples; ++i) {
      sequence.times_s.push_back(
          static_cast<float>(1e-6 * (line_us + static_cast<double>(i - readout.centre_sample) * protocol.dwell_us)));
    }
  }
}

}  // namespace

Sequence make_sequence(const Protocol& protocol) {
  const TrajectoryKind kind = protocol.trajectory;
  const auto add = kind == TrajectoryKind::cartesian ? add_lines
                   : kind == TrajectoryKind::epi     ? add_echo_trains
                   : kind == TrajectoryKind::radial  ? add_spokes
                                                     : add_spirals;
  Builder builder;
  for (Index repetition = 0; repetition < protocol.repetitions; ++repetition) {
    add(protocol, repetition, builder);
    builder.sequence.readouts.back().flags |= bit(Flag::last_in_slice);
  }
  if (protocol.off_resonance_hz > 0) add_times(protocol, builder.sequence);
  return std::move(builder.sequence);
}

}  // namespace mrirecon

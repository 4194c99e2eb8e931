#include "data/simulate.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "data/changing_object.hpp"
#include "data/diffusion.hpp"
#include "data/multiband.hpp"
#include "data/phantom.hpp"
#include "data/trajectories.hpp"
#include "primitives/core/buffer.hpp"
#include "primitives/core/parallel.hpp"
#include "primitives/nufft/nufft.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {
namespace {

void check_protocol(const Protocol& protocol) {
  const bool is_plane = protocol.matrix.z == 1;
  const int kinds = (protocol.echo_times_ms.empty() ? 0 : 1) + (protocol.inversion_times_ms.empty() ? 0 : 1) +
                    (protocol.diffusion_directions > 0 ? 1 : 0) + (protocol.series != SeriesKind::none ? 1 : 0) +
                    (protocol.breathing_mm > 0 ? 1 : 0);
  if (kinds > 1) throw Error("give one of --te, --ti, --directions, --series and --breathing");
  if ((protocol.series != SeriesKind::none || protocol.breathing_mm > 0) && protocol.has_lines())
    throw Error("--series and --breathing need --trajectory radial or spiral");
  if (protocol.series != SeriesKind::none && protocol.repetitions < 8)
    throw Error("--series takes --repetitions as its contrasts, and needs at least 8");
  if (protocol.decays && protocol.echo_times_ms.empty()) throw Error("--decay needs --te");
  if ((protocol.diffusion_directions > 0 || protocol.shots > 1 || protocol.opposite_blips) &&
      !(protocol.trajectory == TrajectoryKind::epi && is_plane))
    throw Error("--directions, --shots and --opposite-blips need --trajectory epi and a 2D matrix");
  if (protocol.partial_fourier < 1 && !protocol.has_lines())
    throw Error("--partial-fourier needs Cartesian or EPI lines");
  if (4 * protocol.shots * protocol.acceleration > protocol.matrix.y && protocol.shots > 1)
    throw Error("--shots leaves a shot under four lines");
  if (protocol.multiband > 1 && (!protocol.has_lines() || protocol.slices % protocol.multiband != 0))
    throw Error("--multiband needs Cartesian or EPI lines, and --slices must be a multiple of it");
}

void check_size(const Protocol& protocol, double samples) {
  const Shape& n = protocol.matrix;
  if (protocol.slices > 1 && n.z > 1) throw Error("--slices needs a 2D matrix");
  if (2 * n.x > limits::matrix_axis || std::max(n.y, n.z) > limits::matrix_axis || std::min(n.x, n.y) < 2) {
    throw Error("the matrix must be from 2 x 2 to {} x {} x {}", limits::matrix_axis / 2, limits::matrix_axis,
                limits::matrix_axis);
  }
  const auto size = static_cast<double>(voxels(n));
  const double bytes =
      8 * ((size + samples) * static_cast<double>((protocol.coils + 1) * protocol.slices * protocol.contrasts()) +
           10 * size);
  if (bytes > static_cast<double>(open_cpu()->available_bytes())) {
    throw Error("the simulation needs about {:.0f} GiB of memory; choose a smaller matrix or fewer coils",
                std::ldexp(bytes, -30));
  }
}

Geometry geometry_for(const Protocol& protocol) {
  const Shape& n = protocol.matrix;
  const double voxel_mm = protocol.fov_mm / static_cast<double>(std::max(n.x, n.y));
  const auto& along = protocol.directions;
  return {{n.x, n.y, n.z * protocol.slices},
          {voxel_mm, voxel_mm, n.z > 1 ? voxel_mm : 5},
          to_vector(protocol.position_mm),
          {to_vector(along.x), to_vector(along.y), to_vector(along.z)}};
}

ScanHeader header_for(const Protocol& protocol, const Geometry& geometry) {
  const Shape& n = protocol.matrix;
  EncodingSpace space;
  space.recon.matrix = n;
  for (int axis = 0; axis < 3; ++axis)
    space.recon.fov_mm[axis] = geometry.voxel_mm[axis] * static_cast<double>(n[axis]);
  space.encoded = space.recon;
  space.trajectory = name_of(protocol.trajectory);
  space.centre_partition = n.z / 2;
  space.limits.contrast = protocol.contrasts() - 1;
  if (protocol.has_lines()) {
    space.encoded.matrix.x *= 2;
    space.encoded.fov_mm.x *= 2;
    space.centre_line = n.y / 2;
    space.acceleration = {1, protocol.acceleration, n.z > 1 ? protocol.acceleration : 1};
    if (protocol.acceleration > 1)
      space.calibration_mode = protocol.trajectory == TrajectoryKind::epi ? "separate" : "embedded";
  }
  ScanHeader header{.vendor = "mrirecon",
                    .relative_noise_bandwidth = 1,
                    .encodings = {space},
                    .echo_times_ms = protocol.echo_times_ms,
                    .inversion_times_ms = protocol.inversion_times_ms};
  header.diffusion = make_diffusion_table(protocol);
  if (!header.diffusion.empty()) header.diffusion_counter = "contrast";
  header.encodings[0].limits.segment = protocol.shots - 1;
  header.encodings[0].limits.average = protocol.opposite_blips ? 1 : 0;
  if (protocol.trajectory == TrajectoryKind::epi)
    header.echo_spacing_ms = (header.encodings[0].trapezoid = epi_gradient(protocol)).length_us() / 1000;
  return header;
}

void add_noise_scan(const Protocol& protocol, MemorySource& scan) {
  AcquisitionHeader header{.flags = bit(Flag::noise), .samples = 512, .dwell_us = protocol.dwell_us};
  header.channels = protocol.coils;
  for (int i = 0; i < 64; ++i) scan.append(header, {}, std::vector<Complex>(header.samples * protocol.coils));
}

/// Appends blank readouts for one slice.
void add_readouts(const Protocol& protocol, const Sequence& sequence, Index slice, Index contrast,
                  const Geometry& geometry, MemorySource& scan) {
  const int columns = protocol.has_lines() ? 0 : protocol.is_ball() ? 3 : 2;
  const Shape& n = protocol.matrix;
  const Vector centre = geometry.position_of({n.x / 2, n.y / 2, n.z / 2 + slice});
  auto point = sequence.points.begin();
  for (AcquisitionHeader header : sequence.readouts) {
    header.channels = protocol.coils;
    header.trajectory_columns = columns;
    header.dwell_us = protocol.dwell_us;
    header.counters.slice = slice;
    header.counters.contrast = contrast;
    header.directions = protocol.directions;
    for (int axis = 0; axis < 3; ++axis) header.position_mm[axis] = static_cast<float>(centre[axis]);
    std::vector<float> trajectory;
    for (Index i = 0; i < header.samples; ++i, ++point) {
      for (int axis = 0; axis < columns; ++axis) trajectory.push_back((*point)[axis]);
    }
    scan.append(header, std::move(trajectory), std::vector<Complex>(header.samples * protocol.coils));
  }
}

/// The samples of one coil's image. With a field it is transformed at times a tenth of a cycle apart, and each sample
/// is interpolated between the six nearest: slower than reconstruction's own approximation, and independent of it.
std::vector<Complex> encode(Device& device, Nufft& nufft, const Sequence& sequence, const std::vector<Complex>& image,
                            std::span<const float> field_hz, double reach_hz) {
  Buffer<Complex> samples(device, std::ssize(sequence.points));
  const auto transform = [&](const std::vector<Complex>& values) {
    nufft.forward(to_device(device, values).data(), samples.data(), 1);
    return samples.to_host();
  };
  if (field_hz.empty()) return transform(image);
  const double per_second = 10 * reach_hz;
  const auto cell = [&](float time_s) { return static_cast<Index>(std::floor(time_s * per_second)); };
  const auto ends = std::ranges::minmax(sequence.times_s);
  std::vector<Complex> sums(samples.size());
  std::vector<Complex> turned(image.size());
  for (Index node = cell(ends.min) - 2; node <= cell(ends.max) + 3; ++node) {
#pragma omp parallel for
    for (std::size_t i = 0; i < image.size(); ++i)
      turned[i] = image[i] * phasor(-field_hz[i] * static_cast<double>(node) / per_second);
    const std::vector<Complex> values = transform(turned);
#pragma omp parallel for
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const Index first = cell(sequence.times_s[i]) - 2;
      if (node < first || node > first + 5) continue;
      double weight = 1;
      for (Index other = first; other <= first + 5; ++other) {
        if (other != node)
          weight *= (sequence.times_s[i] * per_second - static_cast<double>(other)) / static_cast<double>(node - other);
      }
      sums[i] += values[i] * static_cast<float>(weight);
    }
  }
  return sums;
}

void add_noise(const Protocol& protocol, MemorySource& scan) {
  // A full Cartesian scan has two samples for each voxel.
  const auto deviation = static_cast<float>(std::sqrt(static_cast<double>(voxels(protocol.matrix))) / protocol.snr);
  in_parallel(std::ssize(scan.samples), [&](Index i) {
    std::seed_seq seeds{protocol.seed, static_cast<unsigned>(i)};
    std::mt19937 engine(seeds);
    std::normal_distribution<float> normal(0, deviation);
    for (Complex& sample : scan.samples[i]) sample += {normal(engine), normal(engine)};
  });
}

void activate(const Shape& matrix, std::span<Complex> image) {
  for (Index i = 0; i < std::ssize(image); ++i) {
    const Shape at = position_in(matrix, i);
    if (std::abs(16 * at.x - 6 * matrix.x) < matrix.x && std::abs(16 * at.y - 9 * matrix.y) < matrix.y)
      image[i] = image[i] * 1.05F;
  }
}

/// Samples the slices and contrasts of a protocol one by one.
class Scanner {
 public:
  Scanner(Device& device, const Protocol& protocol, const Sequence& sequence, Simulation& simulation)
      : device_(device),
        protocol_(protocol),
        sequence_(sequence),
        simulation_(simulation),
        size_(voxels(protocol.matrix)),
        nufft_(plan_nufft(device, {protocol.matrix, sequence.points, 4e-5})) {}

  void scan(Index slice, Index contrast) {
    MemorySource& scan = *simulation_.scan;
    const std::size_t first = scan.index.size();
    add_readouts(protocol_, sequence_, slice, contrast, simulation_.geometry, scan);
    std::set<Excitation> excitations;
    for (std::size_t i = first; i < scan.index.size(); ++i) excitations.insert(excitation_of(scan.index[i]));
    std::vector<Complex> coil_image = large_vector<Complex>(size_);
    for (const Excitation& excitation : excitations) {
      const std::vector<Complex> image = image_of(slice, contrast, excitation);
      for (Index coil = 0; coil < protocol_.coils; ++coil) {
        const auto map = simulation_.coil_maps.values.begin() + (coil * protocol_.slices + slice) * size_;
        std::transform(image.begin(), image.end(), map, coil_image.begin(), std::multiplies<>());
        const std::vector<Complex> values =
            encode(device_, *nufft_, sequence_, coil_image, field_of(slice), protocol_.off_resonance_hz);
        auto next = values.begin();
        for (std::size_t i = first; i < scan.index.size(); next += scan.index[i++].samples) {
          if (excitation_of(scan.index[i]) == excitation)
            std::copy_n(next, scan.index[i].samples, scan.samples[i].begin() + coil * scan.index[i].samples);
        }
      }
    }
  }

  /// Adds to the blank readouts of all slices, which begin at `first`.
  void scan(const ChangingObject& object, std::size_t first) {
    MemorySource& scan = *simulation_.scan;
    std::vector<Complex> coil_image = large_vector<Complex>(size_);
    for (Index component = 0; component < object.components; ++component) {
      const std::vector<Complex> image = object.image(component);
      for (Index number = 0; number < protocol_.coils * protocol_.slices; ++number) {
        const Index slice = number % protocol_.slices;
        const auto own = image.begin() + slice * size_;
        std::transform(own, own + size_, simulation_.coil_maps.values.begin() + number * size_, coil_image.begin(),
                       std::multiplies<>());
        const std::vector<Complex> values =
            encode(device_, *nufft_, sequence_, coil_image, field_of(slice), protocol_.off_resonance_hz);
        auto next = values.begin();
        for (std::size_t i = first + slice * sequence_.readouts.size(); next != values.end(); ++i) {
          const float weight = object.weight(component, scan.index[i]);
          const Index samples = scan.index[i].samples;
          for (Complex& sample : std::span(scan.samples[i]).subspan(number / protocol_.slices * samples, samples))
            sample += *next++ * weight;
        }
      }
    }
  }

 private:
  /// Readouts that see the same image have the same.
  struct Excitation {
    /// The number of a diffusion-weighted shot, and else -1.
    Index shot;
    bool has_own_ghost;
    bool is_activated;

    auto operator<=>(const Excitation&) const = default;
  };

  [[nodiscard]] Excitation excitation_of(const AcquisitionHeader& readout) const {
    const Counters& c = readout.counters;
    const bool is_weighted = protocol_.diffusion_directions > 0 && c.contrast > 0 && !is_reference(readout);
    return {is_weighted ? (2 * Index{c.repetition} + c.average) * protocol_.shots + c.segment : -1,
            protocol_.slice_ghost_degrees != 0 && readout.has_any(Flag::reversed),
            protocol_.activated_slice == c.slice && !is_reference(readout)};
  }

  [[nodiscard]] std::span<const float> field_of(Index slice) const {
    const std::span<const float> all = simulation_.off_resonance_hz;
    return all.empty() ? all : all.subspan(slice * size_, size_);
  }

  [[nodiscard]] float relaxed(Index contrast, float relaxation_ms) const {
    const bool inverts = !protocol_.inversion_times_ms.empty();
    const double time_ms = (inverts ? protocol_.inversion_times_ms : protocol_.echo_times_ms)[contrast];
    const double left = relaxation_ms > 0 ? std::exp(-time_ms / relaxation_ms) : 0;
    return static_cast<float>(inverts ? 1 - 2 * left : left);
  }

  [[nodiscard]] std::vector<Complex> image_of(Index slice, Index contrast, const Excitation& excitation) const {
    const auto truth = simulation_.truth.values.begin() + slice * size_;
    std::vector<Complex> image(truth, truth + size_);
    if (excitation.is_activated) activate(protocol_.matrix, image);
    const double echo_s = protocol_.echo_times_ms.empty() ? 0 : protocol_.echo_times_ms[contrast] / 1000;
    const std::span<const float> field = field_of(slice);
    for (std::size_t i = 0; i < field.size(); ++i) image[i] = image[i] * phasor(-field[i] * echo_s);
    for (Index i = 0; i < size_ && !simulation_.relaxation_ms().empty(); ++i)
      image[i] = image[i] * relaxed(contrast, simulation_.relaxation_ms()[slice * size_ + i]);

    const auto place = [](Index index, Index extent) {
      return 2 * static_cast<double>(index) / static_cast<double>(extent) - 1;
    };
    const Shape& n = protocol_.matrix;
    const ShotMotion motion{protocol_.seed, slice, contrast, excitation.shot};
    for (Index i = 0; i < size_ && excitation.shot >= 0; ++i) {
      const DiffusionWeighting& weighting = simulation_.scan->header.diffusion[contrast];
      const double left = std::exp(-weighting.b_value / 1000 * diffusivity(truth[i], weighting.direction));
      image[i] =
          image[i] * phasor(motion.turns_at(place(i % n.x, n.x), place(i / n.x, n.y))) * static_cast<float>(left);
    }
    const double ghost_turns = protocol_.slice_ghost_degrees / 360 * place(slice, protocol_.slices);
    for (Index i = 0; i < size_ && excitation.has_own_ghost; ++i)
      image[i] = image[i] * phasor(ghost_turns * (1 + place(i % n.x, n.x)));
    return image;
  }

  Device& device_;
  const Protocol& protocol_;
  const Sequence& sequence_;
  Simulation& simulation_;
  Index size_;
  std::unique_ptr<Nufft> nufft_;
};

std::vector<float> mean_diffusivities(const Volumes& phantom, std::span<const DiffusionWeighting> weighted) {
  std::vector<float> means(phantom.values.size());
  for (std::size_t i = 0; i < means.size(); ++i) {
    for (const DiffusionWeighting& each : weighted) {
      if (power(phantom.values[i]) > 0)
        means[i] +=
            static_cast<float>(diffusivity(phantom.values[i], each.direction) / static_cast<double>(weighted.size()));
    }
  }
  return means;
}

}  // namespace

Simulation simulate(Device& device, const Protocol& protocol) {
  check_protocol(protocol);
  check_size(protocol, 0);
  // The repetitions of simultaneous slices differ by their noise alone.
  Protocol sampled = protocol;
  if (protocol.multiband > 1) sampled.repetitions = 1;
  const Sequence sequence = make_sequence(sampled);
  const Index copies = ceil_div(protocol.repetitions / sampled.repetitions, protocol.multiband);
  check_size(protocol, static_cast<double>(std::ssize(sequence.points) * copies));
  const Geometry geometry = geometry_for(protocol);
  Simulation simulation{std::make_unique<MemorySource>(), make_phantom(geometry.matrix),
                        make_coil_maps(geometry.matrix, protocol.coils), geometry};
  if (protocol.texture) add_texture(simulation.truth, protocol.seed);
  MemorySource& scan = *simulation.scan;
  scan.header = header_for(protocol, geometry);
  if (protocol.snr > 0 && protocol.noise_scan) add_noise_scan(protocol, scan);

  if (protocol.off_resonance_hz > 0) simulation.off_resonance_hz = make_field(geometry.matrix);
  for (float& value : simulation.off_resonance_hz) value *= protocol.off_resonance_hz;
  const bool inverts = !protocol.inversion_times_ms.empty();
  if (inverts || protocol.decays)
    (inverts ? simulation.t1_ms : simulation.t2_ms) = make_relaxation_times(simulation.truth, inverts);
  if (protocol.diffusion_directions > 0)
    simulation.diffusivity = mean_diffusivities(simulation.truth, std::span(scan.header.diffusion).subspan(1));
  Scanner scanner(device, protocol, sequence, simulation);
  if (protocol.series != SeriesKind::none || protocol.breathing_mm > 0) {
    const std::size_t first = scan.index.size();
    for (Index slice = 0; slice < protocol.slices; ++slice) add_readouts(protocol, sequence, slice, 0, geometry, scan);
    scanner.scan(protocol.breathing_mm > 0 ? make_breathing(protocol, simulation) : make_series(protocol, simulation),
                 first);
  } else {
    for (Index number = 0; number < protocol.slices * protocol.contrasts(); ++number)
      scanner.scan(number / protocol.contrasts(), number % protocol.contrasts());
  }
  if (const std::optional<Index> slice = protocol.activated_slice)
    activate(protocol.matrix,
             std::span(simulation.truth.values).subspan(*slice * voxels(protocol.matrix), voxels(protocol.matrix)));
  if (protocol.multiband > 1) excite_in_groups(protocol, scan);
  if (protocol.snr > 0) add_noise(protocol, scan);
  return simulation;
}

}  // namespace mrirecon

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands.hpp"
#include "console.hpp"
#include "engine/memory.hpp"
#include "io/pulseq/plan.hpp"
#include "io/pulseq/sequence_file.hpp"
#include "io/report/words.hpp"
#include "io/twix/twix_file.hpp"

namespace mrirecon {
namespace {

std::string coordinates(const Vector& v) { return fmt::format("({:.3f}, {:.3f}, {:.3f})", v.x, v.y, v.z); }

void row(std::string name, std::string_view value) {
  std::ranges::replace(name, '_', ' ');
  fmt::print("  {:<30}{}\n", name, printable(value));
}

void print_contents(const ScanSource& scan, const ScanLayout& layout) {
  const EncodingSpace& space = scan.header.encodings[layout.roles.encoding_space];
  const Geometry& first = layout.slices.front().geometry;
  fmt::print("The file holds\n");
  row("vendor", scan.header.vendor.empty() ? "not given" : scan.header.vendor);
  row("declared trajectory", space.trajectory.empty() ? "not given" : space.trajectory);
  row("acquisitions", in_words(std::ssize(scan.index)));
  row("samples in a readout", in_words(Index{scan.index[layout.roles.imaging.front()].samples}));
  row("encoded field of view mm", in_words(layout.grid.encoded_fov_mm));
  const auto count = [&](std::uint16_t FrameKey::*counter) {
    std::set<std::uint16_t> values;
    for (const FrameKey& key : layout.frames) values.insert(key.*counter);
    return in_words(std::ssize(values));
  };
  row("contrasts", count(&FrameKey::contrast));
  row("phases", count(&FrameKey::phase));
  row("repetitions", count(&FrameKey::repetition));
  row("sets", count(&FrameKey::set));
  if (const auto& table = scan.header.diffusion; !table.empty()) {
    std::map<double, Index> images;
    for (const DiffusionWeighting& entry : table) {
      if (std::isfinite(entry.b_value)) ++images[entry.b_value];
    }
    std::vector<std::string> shells;
    shells.reserve(images.size());
    for (const auto& shell : images) shells.push_back(fmt::format("{} at b = {:g}", shell.second, shell.first));
    row("diffusion weightings", fmt::format("{}", fmt::join(shells, ", ")));
  }
  row("first slice centre, LPS mm", coordinates(first.centre_mm));
  row("read direction", coordinates(first.directions.x));
  row("phase direction", coordinates(first.directions.y));
  row("slice direction", coordinates(first.directions.z));
  row("volumes that the slices form", in_words(std::ssize(layout.stacks())));
}

std::string list_of(const std::vector<double>& values) { return fmt::format("{:.5g}", fmt::join(values, ", ")); }

void print_sequence(const std::filesystem::path& path, Journal& journal) {
  pulseq::SequenceFile file = pulseq::read_sequence_file(path);
  pulseq::Playback playback(std::move(file.sequence), 1);
  const pulseq::Sequence& sequence = playback.sequence;
  fmt::print("The sequence holds\n");
  row("Pulseq version", fmt::format("{}.{}.{}", sequence.version.x, sequence.version.y, sequence.version.z));
  if (!sequence.name.empty()) row("name", sequence.name);
  row("signature", file.signature);
  row("duration s", in_words(playback.duration));
  row("blocks", in_words(std::ssize(sequence.blocks)));
  row("excitations", in_words(std::ssize(playback.excitations)));
  row("ADC events", in_words(std::ssize(playback.windows)));
  row("samples", in_words(sequence.samples));
  std::vector<std::string_view> labels;
  for (std::size_t i = 0; i < pulseq::label_names.size(); ++i) {
    if (playback.used_labels[i]) labels.push_back(pulseq::label_names[i]);
  }
  row("labels", labels.empty() ? "none" : fmt::format("{}", fmt::join(labels, " ")));
  journal.warnings = file.warnings;

  fmt::print("Its scan will be read as\n");
  try {
    ScanHeader header;
    const pulseq::Plan plan(std::move(playback), header, {});
    const EncodingSpace& space = header.encodings.front();
    row("trajectory", space.trajectory);
    row("readouts", in_words(std::ssize(plan.readouts)));
    row("encoded matrix", in_words(space.encoded.matrix));
    row("image matrix", in_words(space.recon.matrix));
    row("field of view mm", in_words(space.recon.fov_mm));
    row("slices", in_words(space.limits.slices));
    row("contrasts", in_words(space.limits.contrast + 1));
    row("phases", in_words(space.limits.phase + 1));
    row("repetitions", in_words(space.limits.repetition.value_or(0) + 1));
    row("sets", in_words(space.limits.set + 1));
    row("averages", in_words(space.limits.average + 1));
    row("calibration", space.calibration_mode.empty() ? "none flagged" : space.calibration_mode);
    if (!header.echo_times_ms.empty()) row("TE ms", list_of(header.echo_times_ms));
    if (!header.inversion_times_ms.empty()) row("TI ms", list_of(header.inversion_times_ms));
    if (header.positive("TR")) row("TR ms", header.detail("TR"));
    if (header.echo_spacing_ms) row("echo spacing ms", in_words(*header.echo_spacing_ms));
    if (header.positive("flipAngle_deg")) row("flip angle", header.detail("flipAngle_deg"));
    // Whether labels and gradients agree depends on the scanner.
    std::ranges::copy_if(plan.warnings, std::inserter(journal.warnings, journal.warnings.end()),
                         [](const auto& warning) { return warning.first != "labels"; });
  } catch (const Error& error) {
    row("no image", error.what());
  }
}

}  // namespace

void run_info(const Arguments& arguments) {
  Journal journal;
  if (pulseq::is_sequence_file(arguments.inputs.scan)) {
    print_sequence(arguments.inputs.scan, journal);
    std::fflush(stdout);
    return print_outcome(journal, "", {}, true);
  }
  // These come first, since the last measurement may be one that is refused.
  if (is_twix_file(arguments.inputs.scan)) {
    const std::vector<std::string> names = measurement_names(File::open(arguments.inputs.scan));
    fmt::print("The file's measurements are\n");
    for (std::size_t i = 0; i < names.size(); ++i) row(std::to_string(i + 1), names[i]);
    std::fflush(stdout);
  }
  Options options = arguments.options;
  const Inputs inputs = prepare_inputs(arguments.inputs, options, journal);
  const Job job = plan_job(*inputs.scan, options, inputs.side(), journal);
  print_contents(*inputs.scan, job.layout);
  fmt::print("It will be read as\n");
  for (const auto& choice : journal.choices) {
    row(choice.first, in_words(choice.second));
  }
  fmt::print("It needs about\n");
  row("memory, on the CPU", format_bytes(fit_memory(job, *open_cpu()).bytes));
  // A GPU's own kernels say what they take, so only a machine that has one can tell.
  if (const auto device = open_device("auto", {}); !device->is_cpu()) {
    const Footprint on_gpu = fit_memory(job, *device).footprint;
    row("memory, with the GPU",
        fmt::format("{} there and {} on the host", format_bytes(on_gpu.peak), format_bytes(on_gpu.host)));
  }
  std::fflush(stdout);
  print_outcome(journal, "", {}, true);
}

}  // namespace mrirecon

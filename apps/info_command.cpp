#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "commands.hpp"
#include "console.hpp"
#include "engine/memory.hpp"

namespace mrirecon {
namespace {

std::string text_of(bool value) { return value ? "yes" : "no"; }
std::string text_of(Index value) { return std::to_string(value); }
std::string text_of(double value) { return fmt::format("{:.4g}", value); }
std::string text_of(const std::string& value) { return value; }

template <class T>
std::string text_of(const Triple<T>& value) {
  return fmt::format("{} x {} x {}", text_of(value.x), text_of(value.y), text_of(value.z));
}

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
  row("acquisitions", text_of(std::ssize(scan.index)));
  row("samples in a readout", text_of(Index{scan.index[layout.roles.imaging.front()].samples}));
  row("encoded field of view mm", text_of(layout.grid.encoded_fov_mm));
  const auto count = [&](std::uint16_t FrameKey::*counter) {
    std::set<std::uint16_t> values;
    for (const FrameKey& key : layout.frames) values.insert(key.*counter);
    return text_of(std::ssize(values));
  };
  row("contrasts", count(&FrameKey::contrast));
  row("phases", count(&FrameKey::phase));
  row("repetitions", count(&FrameKey::repetition));
  row("sets", count(&FrameKey::set));
  row("first slice centre, LPS mm", coordinates(first.centre_mm));
  row("read direction", coordinates(first.directions.x));
  row("phase direction", coordinates(first.directions.y));
  row("slice direction", coordinates(first.directions.z));
  row("volumes that the slices form", text_of(std::ssize(layout.stacks())));
}

}  // namespace

void run_info(const Arguments& arguments) {
  Journal journal;
  Options options = arguments.options;
  const Inputs inputs = prepare_inputs(arguments.inputs, options, journal);
  const Job job = plan_job(*inputs.scan, options, inputs.side(), journal);
  print_contents(*inputs.scan, job.layout);
  fmt::print("It will be read as\n");
  for (const auto& choice : journal.choices) {
    row(choice.first, std::visit([](const auto& value) { return text_of(value); }, choice.second));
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

// An input is an XML header if it begins with '<' and a Pulseq sequence if with '['. It is HDF5 or twix if it begins as
// those do, and else a stream. A scan is surveyed and, if it is small, read into batches. Any outcome but a result or
// an Error is a fault.

#include <sys/mman.h>

#include "io/anonymize.hpp"
#include "io/hashes.hpp"
#include "io/isolation.hpp"
#include "io/mrd/mrd_file.hpp"
#include "io/mrd/stream_file.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/pulseq/sequenced_scan.hpp"
#include "io/twix/measurements.hpp"
#include "io/twix/twix_file.hpp"
#include "primitives/core/error.hpp"
#include "recon/assembly/assembler.hpp"
#include "recon/assembly/outline.hpp"
#include "recon/calibration/delays.hpp"
#include "recon/scan/overhang.hpp"
#include "recon/scan/timeline.hpp"

namespace mrirecon {
namespace {

/// A scan of the right length, by a scanner that conjugates or not.
std::unique_ptr<ScanSource> acquire(std::string_view text) {
  pulseq::SequenceFile file{pulseq::parse_sequence(text)};
  if (file.sequence.samples > 4096) throw Error("the sequence is too long to fuzz");
  auto scan = std::make_unique<MemorySource>();
  scan->header.vendor = text.size() % 2 == 0 ? "siemens" : "";
  const auto samples = static_cast<std::uint16_t>(file.sequence.samples);
  scan->append({.samples = samples, .channels = 1}, {}, std::vector<Complex>(samples, {1, 2}));
  return pulseq::apply_sequence(std::move(scan), "", std::move(file));
}

std::unique_ptr<ScanSource> open_bytes(std::string_view bytes) {
  if (bytes.starts_with('[')) return acquire(bytes);
  static const std::filesystem::path path = fmt::format("/proc/self/fd/{}", memfd_create("scan", 0));
  write_file(path, bytes);
  if (twix::is_twix(File::open(path))) return open_twix(File::open(path), {}, false).source;
  if (!bytes.starts_with("\x89HDF")) return open_mrd_stream(File::open(path));
  // This is how the command reads HDF5.
  isolate_parsers();
  return open_mrd_file(path);
}

void read_scan(std::string_view bytes) {
  const auto scan = open_bytes(bytes);
  Journal journal;
  ScanLayout layout = survey_scan(*scan, {}, journal);
  std::vector<SliceDelays> none;
  widen_for_overhang(*scan, layout, journal);
  correct_delays(*scan, layout, std::vector<std::uint16_t>(layout.slices.size(), UINT16_MAX), none, journal);
  journal.note("stacks", std::ssize(layout.stacks()));
  scan->scan_hash = hash_of_scan(*scan);
  anonymize(*scan);
  journal.note("step", read_timeline(*scan, layout).frame_step_ms(layout.frames).value_or(0));
  journal.note("echo train", read_echo_train(*scan, layout).has_value());
  if (voxels(layout.grid.transform) > 4096 || layout.solved.x > 128) return;
  Assembler assembler(*scan, layout, {.timed = layout.has_stated_times}, journal);
  const std::vector<BatchPlan> batches = plan_batches(*scan, layout);
  journal.note("samplings", outline_batches(*scan, layout, batches, false).samplings);
  for (const BatchPlan& plan : batches) {
    assembler.assemble(plan, assembler.whitening());
    assembler.assemble_frame(plan.calibration->acs, {});
  }
}

}  // namespace
}  // namespace mrirecon

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace mrirecon;
  const std::string_view bytes(data, size);
  try {
    if (bytes.starts_with('<')) {
      MemorySource scan;
      scan.header = parse_xml_header(std::string(bytes));
      anonymize(scan);
    } else {
      read_scan(bytes);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

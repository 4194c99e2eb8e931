// An input is an XML header if it begins with '<', and else a stream. A stream is surveyed and, if it is small, read
// into work units. Any outcome but a result or an Error is a fault.

#include "io/mrd/stream_file.hpp"
#include "io/mrd/xml_header.hpp"
#include "primitives/core/error.hpp"
#include "recon/assembly/assembler.hpp"

namespace mrirecon {
namespace {

void read_stream(std::string_view bytes) {
  File file = File::scratch(std::filesystem::temp_directory_path());
  file.write(0, bytes.data(), bytes.size());
  const auto scan = open_mrd_stream(std::move(file));
  Journal journal;
  const ScanLayout layout = survey_scan(*scan, {}, journal);
  journal.note("stacks", std::ssize(layout.stacks()));
  if (voxels(layout.grid.transform) > 4096 || layout.solved.x > 128) return;
  Assembler assembler(*scan, layout, {}, {}, journal);
  for (const UnitPlan& plan : plan_units(*scan, layout)) assembler.assemble(plan, true);
}

}  // namespace
}  // namespace mrirecon

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace mrirecon;
  const std::string_view bytes(data, size);
  try {
    if (bytes.starts_with('<')) {
      ScanHeader header = parse_xml_header(std::string(bytes));
      anonymize(header);
    } else {
      read_stream(bytes);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

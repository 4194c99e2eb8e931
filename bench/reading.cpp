// Opening a scan of 1 GB and reading every sample of it, beside libismrmrd. Likewise for the file that the
// variable SCAN names.

#include <ismrmrd/dataset.h>
#include <unistd.h>

#include <filesystem>

#include "harness.hpp"
#include "io/inputs.hpp"
#include "io/mrd/mrd_file.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "primitives/core/parallel.hpp"

namespace mrirecon::bench {
namespace {

struct TemporaryScan {
  TemporaryScan(Index readouts, Index channels) {
    MemorySource scan;
    scan.header.encodings = {{.encoded = {{512, 256, 1}, {512, 256, 1}}, .recon = {{512, 256, 1}, {512, 256, 1}}}};
    const AcquisitionHeader header{.samples = 512, .channels = static_cast<std::uint16_t>(channels)};
    const std::vector<Complex> samples = random_complexes(*open_cpu(), 512 * channels).to_host();
    for (Index i = 0; i < readouts; ++i) scan.append(header, {}, samples);
    write_mrd_scan(path, scan);
  }
  TemporaryScan(const TemporaryScan&) = delete;
  TemporaryScan& operator=(const TemporaryScan&) = delete;
  ~TemporaryScan() { unlink(path.c_str()); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("mrirecon-bench-{}.h5", getpid());
};

void read(benchmark::State& state, Device& device, Index channels) {
  if (!device.is_cpu()) throw Error("only for the CPU");
  const Index readouts = (Index{1} << 18) / channels;
  const TemporaryScan file(readouts, channels);
  const double seconds = measure(state, device, [&] {
    const auto scan = open_mrd_file(file.path);
    in_parallel<ReadoutBuffer>(readouts, [&](ReadoutBuffer& buffer, Index i) { scan->fetch(i, buffer); });
  });
  const auto on_one_thread = [&] {
    const auto scan = open_mrd_file(file.path);
    ReadoutBuffer buffer;
    for (Index i = 0; i < readouts; ++i) scan->fetch(i, buffer);
  };
  const auto by_peer = [&] {
    ISMRMRD::Dataset dataset(file.path.c_str(), "dataset", false);
    ISMRMRD::Acquisition readout;
    for (Index i = 0; i < readouts; ++i) dataset.readAcquisition(i, readout);
  };
  const double peer = median_seconds(device, by_peer, 0, 1);
  state.counters["one_thread_ms"] = 1000 * median_seconds(device, on_one_thread, 0, 3);
  state.counters["peer_ms"] = 1000 * peer;
  state.counters["times_faster"] = peer / seconds;
  compare_with_copy(state, device, seconds, 2 * file_size(file.path));
}

void read_file(benchmark::State& state, Device& device) {
  const char* path = std::getenv("SCAN");
  if (!device.is_cpu() || path == nullptr) throw Error("only for the CPU, with a file's name in SCAN");
  const double seconds = measure(state, device, [&] {
    const auto scan = open_inputs({path}).scan;
    in_parallel<ReadoutBuffer>(std::ssize(scan->index),
                               [&](ReadoutBuffer& buffer, Index i) { scan->fetch(i, buffer); });
  });
  compare_with_copy(state, device, seconds, 2 * static_cast<double>(std::filesystem::file_size(path)));
}

[[maybe_unused]] const bool reading_added = [] {
  add("reading/1GB", [](auto& state, auto& device) { read(state, device, 32); });
  add("reading/file", read_file);
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench

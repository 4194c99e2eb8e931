#include "engine/field_scan.hpp"

#include "engine/memory.hpp"
#include "engine/driver.hpp"

namespace mrirecon {

std::vector<PlacedVolume> estimate_field_map(Device& device, ScanSource& scan, const Options& options,
                                             Journal& journal) try {
  const ReadingOptions& reading = options.reading;
  const Options own{
      .pipeline = "fieldmap",
      .reading = {.k_sign = reading.k_sign, .field_sign = reading.field_sign, .echo_times_ms = reading.echo_times_ms},
      .smoothing = options.smoothing};
  Journal notes;
  Job job = plan_job(scan, own, {}, notes);
  std::erase_if(job.batches, [&](const BatchPlan& batch) {
    return batch.images.front().but_contrast() != job.series.front().frames.front();
  });
  if (!fit_memory(job, static_cast<double>(device.available_bytes()), !device.is_cpu()))
    throw Error("it does not fit the memory");
  const Index size = voxels(job.layout.grid.image);
  std::vector<std::vector<float>> slices(job.layout.slices.size(), std::vector<float>(size, NAN));
  const auto keep = [&](Index series, Index slice, Index /*frame*/, std::span<const Complex> image) {
    if (series == 0) std::ranges::transform(image, slices[slice].begin(), &Complex::re);
  };
  reconstruct(scan, job, {}, [&]() -> Device& { return device; }, notes, {keep});
  for (const auto& warning : notes.warnings)
    journal.warn("field map " + warning.first, "in the field map's scan, " + warning.second);

  std::vector<Geometry> places;
  std::ranges::transform(job.layout.slices, std::back_inserter(places), &Slice::geometry);
  return stack_slices(places, slices);
} catch (const Error& error) {
  throw Error("the scan given with --field-map cannot serve: {}", error.what());
}

}  // namespace mrirecon

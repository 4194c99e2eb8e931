#include "engine/field_scan.hpp"

#include "engine/driver.hpp"
#include "engine/memory.hpp"

namespace mrirecon {

namespace {

decltype(Options::own) own_options_of(std::string_view pipeline, const Options& options) {
  decltype(Options::own) values;
  for (const OwnOption& own : find_pipeline(pipeline)->options) {
    if (const auto found = options.own.find(own.name); found != options.own.end()) values.insert(*found);
  }
  return values;
}

}  // namespace

std::vector<PlacedVolume> estimate_field_map(Device& device, ScanSource& scan, Options& options, Journal& journal) try {
  Options own;
  own.pipeline = "fieldmap";
  own.reading.k_sign = options.reading.k_sign;
  own.reading.field_sign = options.reading.field_sign;
  own.reading.echo_times_ms = std::exchange(options.reading.echo_times_ms, {});
  own.own = own_options_of("fieldmap", options);
  for (const auto& taken : own.own) options.own.erase(taken.first);
  Journal notes;
  Job job = plan_job(scan, own, {}, notes);
  std::erase_if(job.batches, [&](const BatchPlan& batch) {
    return batch.images.front().but_contrast() != job.series().front().frames.front();
  });
  const Index size = voxels(job.layout.grid.image);
  std::vector<std::vector<float>> slices(job.layout.slices.size(), std::vector<float>(size, NAN));
  const auto keep = [&](Index series, Index slice, Index /*frame*/, std::span<const Complex> image) {
    if (series == 0) std::ranges::transform(image, slices[slice].begin(), &Complex::re);
  };
  reconstruct(scan, job, {}, device, notes, {keep});
  for (const auto& warning : notes.warnings)
    journal.warn("field map " + warning.first, "in the field map's scan, " + warning.second);

  std::vector<Geometry> places;
  std::ranges::transform(job.layout.slices, std::back_inserter(places), &Slice::geometry);
  return stack_slices(places, slices);
} catch (const Error& error) {
  throw Error("the scan given with --field-map cannot be used: {}", error.what());
}

}  // namespace mrirecon

#include "pipelines/reconstruct.hpp"

#include <algorithm>

#include "recon/assembly/assembler.hpp"

namespace mrirecon {
namespace {

void deliver(const WorkUnit& unit, const Buffer<Complex>& solved, const Shape& matrix, const Sink& sink) {
  const std::vector<Complex> images = resize_about_centre(solved.to_host(), unit.shape, matrix, unit.image_scale);
  if (!std::ranges::all_of(images, [](Complex value) { return std::isfinite(value.re + value.im); })) {
    throw Error("an image of slice {} came out not finite; check the scale of the samples and coil maps", unit.slice);
  }
  for (Index i = 0; i < std::ssize(unit.frames); ++i) {
    sink.on_image(unit.slice, unit.frame_numbers[i], std::span(images).subspan(i * voxels(matrix), voxels(matrix)));
  }
}

}  // namespace

void reconstruct(ScanSource& source, const Job& job, const Volumes* coil_maps, const std::function<Device&()>& device,
                 Journal& journal, const Sink& sink) {
  Assembler assembler(source, job.layout, coil_maps, job.options.virtual_coils, journal);
  std::optional<Context> context;
  double done = 0;
  const auto report = [&](double fraction) {
    if (sink.on_progress) sink.on_progress((done + fraction) / static_cast<double>(job.units.size()));
  };
  for (const UnitPlan& plan : job.units) {
    report(0);
    const WorkUnit unit = journal.timed("read", [&] { return assembler.assemble(plan, job.estimates_maps); });
    if (!context) {
      context.emplace(Context{*journal.timed("open_device", [&] { return &device(); }), job.options, journal});
      context->on_progress = report;
      check_memory(job.device_bytes + (context->device.is_cpu() ? job.host_bytes : 0), context->device);
    }
    const Buffer<Complex> images = job.pipeline.run(unit, *context);
    journal.timed("deliver", [&] { deliver(unit, images, job.layout.grid.image, sink); });
    ++done;
  }
  report(0);
}

}  // namespace mrirecon

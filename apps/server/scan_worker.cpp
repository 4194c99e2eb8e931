#include "server/scan_worker.hpp"

#include "engine/stream/scan_stream.hpp"
#include "io/images/placed_image.hpp"
#include "server/image_encoder.hpp"
#include "server/threads.hpp"

namespace mrirecon {
namespace {

/// The first map of each slice, as it goes out.
class FieldMapSlices {
 public:
  void add(const StreamedImage& image) {
    if (image.series.units != "Hz" || !seen_.insert(image.label.readout.counters.slice).second) return;
    places_.push_back(image.label.geometry);
    std::ranges::transform(image.values, std::back_inserter(values_.emplace_back()), &Complex::re);
  }

  [[nodiscard]] std::vector<PlacedVolume> volumes() const {
    return places_.empty() ? std::vector<PlacedVolume>() : stack_slices(places_, values_);
  }

 private:
  std::set<std::uint16_t> seen_;
  std::vector<Geometry> places_;
  std::vector<std::vector<float>> values_;
};

}  // namespace

ScanWorker::ScanWorker(Shared& shared, std::string peer, ScanHeader header, ClientRequest request,
                       Budget::Account& account, Replies& replies)
    : shared_(shared),
      peer_(std::move(peer)),
      header_(std::move(header)),
      request_(std::move(request)),
      account_(account),
      replies_(replies),
      cutter_(cutter_for(header_, request_)),
      parts_(request_.skips ? 256 : 2) {
  const auto lock = lock_thread_starts();
  thread_ = std::jthread([this] { work(); });
}

void ScanWorker::add(ReceivedReadout readout) {
  if (request_.noise_only && !readout.header.has_any(Flag::noise)) return;
  for (Part& part : cutter_.add(std::move(readout))) {
    if (request_.skips && request_.is_real_time()) {
      const auto slice = [](const Part& of) { return of.readouts.front()->header.counters.slice; };
      skipped_ += parts_.drop([&](const Queued& older) { return slice(older.part) == slice(part); });
    }
    parts_.push({std::move(part), false});
  }
}

std::string ScanWorker::finish() {
  parts_.push({cutter_.finish(), true});
  parts_.close();
  thread_.join();
  return summary_;
}

void ScanWorker::work() {
  try {
    start_team(shared_.threads);
    std::unique_ptr<Engine> engine = shared_.engines.take();
    reconstruct(*engine);
    shared_.engines.give_back(std::move(engine));
  } catch (const std::bad_alloc&) {
    replies_.fail("the server is out of memory");
  } catch (const std::exception& error) {
    replies_.fail(error.what());
  }
  parts_.close();
}

void ScanWorker::reconstruct(Engine& engine) {
  Journal journal;
  SideInputs inputs;
  std::optional<ReceivedScan> noise;
  if (const auto kept = shared_.dependencies.noise_for(peer_, header_))
    inputs.noise = &noise.emplace(kept->header, kept->noise);
  const Pipeline* pipeline = find_pipeline(request_.options.pipeline);
  const FieldMapUse use = pipeline != nullptr ? pipeline->field_map : FieldMapUse::optional;
  if (use == FieldMapUse::required ||
      (use == FieldMapUse::optional && !header_.field_measurement.empty() && !request_.noise_only)) {
    const auto kept = shared_.dependencies.field_map_for(peer_, header_);
    if (!kept)
      throw Error(
          "the server holds no field map for this scan; first send a multi-echo scan of the same patient with the "
          "config fieldmap");
    inputs.field_map = place_volumes(kept->field_map, "from an earlier scan", ImageUse::field_map, true);
    request_.options.field_units = FieldUnits::hertz;
  }

  FieldMapSlices field_map;
  Clock::time_point deadline;
  const auto go_on = [&] {
    if (replies_.has_failed()) throw Error("the connection has failed");
    if (Clock::now() > deadline)
      throw Error("an image took longer than the server's --time-limit of {} s", shared_.options.solve_seconds);
  };
  const auto reserve = [&](double bytes) { return shared_.budget.take(account_, bytes, go_on); };
  ImageEncoder encoder(request_.bits, header_.encodings.front().limits.slices, journal, reserve,
                       std::bind_front(&Replies::send, &replies_));
  const auto send = [&](const StreamedImage& image) {
    encoder.add(image);
    field_map.add(image);
    deadline = seconds_from_now(shared_.options.solve_seconds);
  };
  Device& device = *engine.device;
  // On the host a scan's share also has to hold its readouts.
  const double budget_bytes =
      (device.is_cpu() ? shared_.budget.share() : static_cast<double>(device.available_bytes())) / 2;
  ScanStream stream(header_, request_.options, inputs,
                    {engine, journal, budget_bytes, reserve, send, [&](double /*fraction*/) { go_on(); }});

  std::set<std::string> said;
  while (const auto next = parts_.pop()) {
    deadline = seconds_from_now(shared_.options.solve_seconds);
    go_on();
    // Later scans need the noise even if this one's images fail.
    if (next->is_last && !next->part.noise.empty() && !header_.detail("measurementID").empty())
      shared_.dependencies.keep(peer_, {header_, next->part.noise, {}});
    try {
      if (!request_.noise_only) stream.take(next->part, next->is_last);
    } catch (const Error&) {
      // The slices that wait for their volume are sound.
      encoder.release(true);
      throw;
    }
    encoder.release(next->is_last);
    for (const auto& warning : journal.warnings) {
      if (said.insert(warning.first).second) replies_.say("WARNING", warning.second);
    }
  }
  if (std::vector<PlacedVolume> volumes = field_map.volumes(); !volumes.empty())
    shared_.dependencies.keep(peer_, {header_, {}, std::move(volumes)});
  const auto used = journal.choices.find("pipeline");
  summary_ = used == journal.choices.end() ? "no images"
                                           : fmt::format("{} images by {} on {}", encoder.count(),
                                                         std::get<std::string>(used->second), device.name());
  if (request_.skips) summary_ += fmt::format(", {} frames skipped", skipped_.load());
}

}  // namespace mrirecon

#include "io/images/sidecar.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "io/json.hpp"
#include "io/version.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// This lists the entries that the program wrote, so that the next run replaces those and no others.
constexpr const char* own_entries = "written_by_mrirecon";
constexpr const char* table_entry = "relative_table_position_mm";
constexpr const char* geometry_entry = "has_geometry";

/// The result is no object unless the file holds one, nested no deeper than copying it can bear.
Json read_object(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return nullptr;
  if (file_size(path, ignored) == 0) return Json::object();
  bool is_too_deep = false;
  const auto watch = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    is_too_deep = is_too_deep || depth > 64;
    return !is_too_deep;
  };
  Json json = Json::parse(std::ifstream(path), watch, false);
  if (is_too_deep) return nullptr;
  return json;
}

bool is_own(const Json& json) {
  return json.contains("format") && json.contains("frames") && json["frames"].is_array();
}

Json list_frames(const ImageSeries& series) {
  Json frames = Json::array();
  for (Index frame = 0; frame < series.frames(); ++frame) {
    const FrameKey& key = series.info().frames[frame];
    Json& entry = frames.emplace_back(
        Json{{"contrast", key.contrast}, {"phase", key.phase}, {"repetition", key.repetition}, {"set", key.set}});
    const ImageLabel label = series.label(0, frame);
    if (label.echo_time_ms) entry["echo_time_ms"] = *label.echo_time_ms;
    if (label.inversion_time_ms) entry["inversion_time_ms"] = *label.inversion_time_ms;
  }
  return frames;
}

/// To nine digits, so that 4.1 ms is written as 0.0041.
double seconds(double milliseconds) { return *parse_number(fmt::format("{:.9g}", milliseconds / 1000)); }

/// One number if all frames share it, else one for each frame, and nothing if a frame has none.
Json seconds_by_frame(const Json& frames, const char* name) {
  Json times = Json::array();
  for (const Json& frame : frames) {
    if (!(frame.value(name, 0.0) > 0)) return nullptr;
    times.push_back(seconds(frame[name]));
  }
  return std::count(times.begin(), times.end(), times.front()) == std::ssize(times) ? times.front() : times;
}

void add_timing(const ImageSeries& series, const Stack& stack, const Timeline& timeline, Json& json) {
  const std::vector<FrameKey>& frames = series.info().frames;
  const std::optional<double> tr_ms = series.header().positive("TR");
  // In BIDS this is the time from volume to volume of a time series, and otherwise the sequence's.
  const bool is_time_series = frames.front().repetition != frames.back().repetition && timeline.repetition_ms;
  std::optional<double> repetition_ms = tr_ms;
  if (is_time_series) {
    // A series with a repetition missing has none: a reader would misplace every later volume.
    std::set<FrameKey> volumes;
    for (const FrameKey& key : frames) volumes.insert({0, key.repetition, 0, 0});
    repetition_ms = timeline.frame_step_ms(std::vector(volumes.begin(), volumes.end()));
  }
  if (repetition_ms) json["RepetitionTime"] = seconds(*repetition_ms);
  if (tr_ms && repetition_ms != tr_ms) json["RepetitionTimeExcitation"] = seconds(*tr_ms);
  if (Json echoes = seconds_by_frame(json["frames"], "echo_time_ms"); !echoes.is_null()) json["EchoTime"] = echoes;
  if (Json inversion = seconds_by_frame(json["frames"], "inversion_time_ms"); inversion.is_number())
    json["InversionTime"] = inversion;
  if (timeline.slice_ms.empty() || stack.slices.size() < 2) return;
  // Slices that are taken one after another, each over many TRs, have no timing in this sense.
  if (std::ranges::max(timeline.slice_ms) >= repetition_ms.value_or(INFINITY)) return;
  for (const Index slice : stack.slices) json["SliceTiming"].push_back(seconds(timeline.slice_ms[slice]));
}

void add_encoding(const ScanSource& scan, const ScanLayout& layout, Json& json) {
  json["MRAcquisitionType"] = layout.grid.image.z > 1 ? "3D" : "2D";
  if (layout.roles.multiband > 1) json["MultibandAccelerationFactor"] = layout.roles.multiband;
  if (const auto bandwidth_hz = pixel_bandwidth_hz(scan, layout)) json["PixelBandwidth"] = *bandwidth_hz;
  const std::optional<EchoTrain> train = read_echo_train(scan, layout);
  if (!train) {
    if (layout.cartesian) json["PhaseEncodingAxis"] = "j";
    return;
  }
  json["PhaseEncodingDirection"] = train->ascending ? "j" : "j-";
  if (!train->effective_spacing_ms) return;
  json["EffectiveEchoSpacing"] = seconds(*train->effective_spacing_ms);
  json["TotalReadoutTime"] = seconds(*train->effective_spacing_ms * static_cast<double>(layout.grid.image.y - 1));
}

void add_scanner(const ScanHeader& header, Json& json) {
  if (const auto degrees = header.positive("flipAngle_deg");
      degrees && *degrees <= 360 && header.schedule.flip_degrees.empty())
    json["FlipAngle"] = *degrees;
  if (const auto tesla = header.positive("systemFieldStrength_T")) json["MagneticFieldStrength"] = *tesla;
  for (const auto& names : {std::pair("Manufacturer", "systemVendor"), {"ManufacturersModelName", "systemModel"}}) {
    if (const std::string text = header.detail(names.second); !text.empty()) json[names.first] = text;
  }
  const Vector& table_mm = header.table_offset_mm;
  if (table_mm != Vector{}) json[table_entry] = {table_mm.x, table_mm.y, table_mm.z};
}

}  // namespace

std::string format_sidecar(const ImageSeries& series, const Stack& stack, const Timeline& timeline) {
  Json json{{"format", 1}, {"frames", list_frames(series)}};
  add_timing(series, stack, timeline, json);
  add_encoding(series.scan(), series.layout(), json);
  add_scanner(series.header(), json);
  if (series.header().xml.empty()) json[geometry_entry] = false;
  if (const std::string& units = series.info().units; !units.empty() && units != "1") json["Units"] = units;
  json["ConversionSoftware"] = "mrirecon";
  json["ConversionSoftwareVersion"] = version();
  Json names = Json::array();
  for (const auto& entry : json.items()) names.push_back(entry.key());
  json[own_entries] = names;
  return text_of(json);
}

std::string merge_into_sidecar(const std::string& sidecar, const std::filesystem::path& path, bool is_anonymous,
                               Journal& journal) {
  if (std::error_code ignored; !exists(path, ignored)) return sidecar;
  const std::string name = path.filename();
  Json others = read_object(path);
  if (!others.is_object()) {
    journal.warn(name, fmt::format("{} holds no JSON object, so it is left alone and the image has no sidecar", name));
    return "";
  }
  const bool was_own = is_own(others);
  if (was_own) {
    for (const Json& entry : others.value(own_entries, Json{"format", "frames"})) {
      if (entry.is_string()) others.erase(entry.get<std::string>());
    }
    others.erase(own_entries);
  }
  if (others.empty()) return sidecar;
  if (is_anonymous)
    throw Error(
        "{} has entries from elsewhere, which --anonymize cannot vouch for; move it away, or name another output",
        name);

  Json json = Json::parse(sidecar);
  std::vector<std::string> disputed;
  for (const auto& entry : others.items()) {
    if (!json.contains(entry.key())) json[entry.key()] = entry.value();
  }
  for (const auto& entry : others.items()) {
    if (json[entry.key()] == entry.value()) continue;
    disputed.push_back(entry.key());
    if (!json["replaced"].is_object()) json["replaced"] = Json::object();
    json["replaced"][entry.key()] = entry.value();
  }
  if (!disputed.empty()) {
    journal.warn(name, fmt::format("{} had other values than the scan for {}; they are now under \"replaced\"", name,
                                   fmt::join(disputed, ", ")));
  } else if (!was_own) {
    journal.warn(name, fmt::format("{} keeps {} entries that it had before, which may not be true of this image", name,
                                   others.size()));
  }
  return text_of(json);
}

std::string join_report(const std::filesystem::path& sidecar, const std::string& report) {
  Json json = read_object(sidecar);
  if (!json.is_object()) return report;
  const Json added = Json::parse(report);
  json.update(added);
  for (const auto& entry : added.items()) {
    if (is_own(json)) json[own_entries].push_back(entry.key());
  }
  return text_of(json);
}

Index frames_listed_in(const std::filesystem::path& path) {
  const Json json = read_object(path);
  return is_own(json) ? std::ssize(json["frames"]) : 0;
}

FieldUnits field_units_of(const std::filesystem::path& image) {
  const std::filesystem::path path = sibling(image, ".json");
  const Json json = read_object(path);
  if (!json.contains("Units")) return FieldUnits::automatic;
  using enum FieldUnits;
  const std::map<Json, FieldUnits> known{
      {"Hz", hertz}, {"hz", hertz}, {"rad/s", radians_per_second}, {"T", tesla}, {"Tesla", tesla}};
  if (!known.contains(json["Units"]))
    throw Error("{} gives the field map other Units than Hz, rad/s or T; convert the map, or correct that entry",
                path.string());
  return known.at(json["Units"]);
}

bool has_made_up_geometry(const std::filesystem::path& image) {
  const Json json = read_object(sibling(image, ".json"));
  return json.contains(geometry_entry) && json[geometry_entry] == false;
}

std::optional<Vector> table_offset_of(const std::filesystem::path& image) {
  const Json json = read_object(sibling(image, ".json"));
  if (!json.contains(own_entries)) return std::nullopt;
  const Json offset = json.value(table_entry, Json{0, 0, 0});
  if (!offset.is_array() || offset.size() != 3 ||
      !std::all_of(offset.begin(), offset.end(), std::mem_fn(&Json::is_number)))
    return std::nullopt;
  return Vector{offset[0], offset[1], offset[2]};
}

}  // namespace mrirecon

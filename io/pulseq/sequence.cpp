#include "io/pulseq/sequence.hpp"

#include <algorithm>

#include "io/pulseq/shapes.hpp"
#include "primitives/core/error.hpp"
#include "recon/scan/header.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon::pulseq {
namespace {

double microseconds(Lines& row) { return row.number(0, 1e12) / 1e6; }

/// From the numbers that a file gives its events to their places in a list.
class EventIds {
 public:
  explicit EventIds(const char* kind) : kind_(kind) {}

  void add(Lines& row, std::size_t place) {
    if (place >= limits::sequence_blocks) row.refuse(fmt::format("is past the limit of {}", limits::sequence_blocks));
    if (!places_.emplace(row.whole(1), place).second) row.refuse("repeats the number of an earlier one");
  }

  [[nodiscard]] std::int32_t place_of(std::int32_t id) const {
    if (id == 0) return no_event;
    const auto found = places_.find(id);
    if (found == places_.end()) throw Error("the Pulseq sequence is damaged or truncated: {} {} is missing", kind_, id);
    return found->second;
  }

 private:
  const char* kind_;
  std::unordered_map<std::int32_t, std::int32_t> places_;
};

Triple<int> read_version(const Sections& sections) {
  if (!sections.has("VERSION")) throw Error("the file is no Pulseq sequence in text form: it has no [VERSION]");
  Triple<int> version{};
  for (Lines row = sections.lines("VERSION"); row.next();) {
    if (row.takes("major")) version.x = row.whole();
    if (row.takes("minor")) version.y = row.whole();
    // A revision may go on in letters, as in 1post4.
    if (row.takes("revision")) version.z = static_cast<int>(parse_number(row.word().substr(0, 1)).value_or(0));
  }
  if (version.x != 1 || version.y < 2 || version.y > 5)
    throw Error("the sequence has Pulseq's format {}.{}, and 1.2 to 1.5 are supported", version.x, version.y);
  return version;
}

/// Before 1.5 a pulse does not state its use.
PulseUse use_of(std::string_view letter, const Pulse& pulse, double ppm) {
  if (letter == "e") return PulseUse::excitation;
  if (letter == "r") return PulseUse::refocusing;
  if (letter == "i") return PulseUse::inversion;
  if (!letter.empty() && letter != "u") return PulseUse::other;
  if (pulse.flip_degrees < 90.01) return PulseUse::excitation;
  // Fat saturation is taken for refocusing where the field is not known. That does no harm, since an excitation
  // follows.
  return pulse.shape->duration > 6e-3 && std::abs(ppm + 3.45) < 0.1 ? PulseUse::other : PulseUse::refocusing;
}

class Parser {
 public:
  explicit Parser(std::string_view text)
      : sections_(text), made_{read_version(sections_)}, shapes_(sections_.lines("SHAPES"), since(4)) {}

  Sequence parse() && {
    read_definitions();
    read_pulses();
    read_gradients();
    read_adcs();
    read_extensions();
    read_blocks();
    return std::move(made_);
  }

 private:
  [[nodiscard]] bool since(int minor) const { return made_.version.y >= minor; }

  void read_definitions() {
    for (Lines row = sections_.lines("DEFINITIONS"); row.next();) {
      const std::string_view name = row.word();
      if (name == "Name") made_.name = row.rest().substr(0, 256);
      if (name == "FOV")
        made_.fov_m = {row.number(0, 1e4), row.number(0, 1e4), row.rest().empty() ? 0 : row.number(0, 1e4)};
      if (name == "SliceThickness") made_.slice_thickness_m = row.number(0, 1e4);
      if (name == "GradientRasterTime") gradient_raster_ = row.number(1e-9, 1);
      if (name == "RadiofrequencyRasterTime") pulse_raster_ = row.number(1e-9, 1);
      if (name == "BlockDurationRaster") block_raster_ = row.number(1e-9, 1);
      while (name == "RequiredExtensions" && !row.rest().empty()) {
        constexpr std::string_view known[] = {"LABELSET", "LABELINC", "TRIGGERS", "DELAYS", "ROTATIONS", "RF_SHIMS"};
        if (const std::string_view needed = row.word(); std::ranges::count(known, needed) == 0)
          throw Error("the sequence requires the Pulseq extension '{:.40}', which is not supported", needed);
      }
    }
    // Early sequences give millimetres.
    if (std::max(made_.fov_m.x, made_.fov_m.y) >= 2) made_.fov_m = step({}, 1e-3, made_.fov_m);
  }

  void read_pulses() {
    for (Lines row = sections_.lines("RF"); row.next(); row.expect_end()) {
      pulse_ids_.add(row, made_.pulses.size());
      const double amplitude_hz = row.number();
      const std::array shape{row.whole(1), row.whole(1), since(4) ? row.whole() : 0};
      Pulse pulse{.shape = shapes_.pulse(shape[0], shape[1], shape[2], pulse_raster_)};
      const double centre = since(5) ? microseconds(row) : pulse.shape->centre;
      pulse.delay = microseconds(row);
      pulse.centre = pulse.delay + centre;
      // Offsets in ppm follow a resonance, and so move neither a slice nor the field of view.
      const std::array ppm{since(5) ? row.number() : 0, since(5) ? row.number() : 0};
      pulse.frequency_hz = row.number();
      pulse.phase =
          row.number() + two_pi * (pulse.frequency_hz * centre + (amplitude_hz < 0 ? 0.5 : 0)) + pulse.shape->phase;
      pulse.flip_degrees = 360 * std::abs(amplitude_hz) * pulse.shape->area;
      if (since(5) && row.rest().empty()) row.refuse("lacks a column");
      pulse.use = use_of(since(5) ? row.word() : "", pulse, ppm[0]);
      made_.pulses.push_back(std::move(pulse));
    }
  }

  void read_gradients() {
    for (Lines row = sections_.lines("TRAP"); row.next(); row.expect_end()) {
      gradient_ids_.add(row, made_.gradients.size());
      const double amplitude = row.number();
      const double rise = microseconds(row);
      const double top_end = rise + microseconds(row);
      const double duration = top_end + microseconds(row);
      made_.gradients.push_back({amplitude, 0, 0, microseconds(row), duration, shapes_.flat_top(rise, top_end)});
    }
    for (Lines row = sections_.lines("GRADIENTS"); row.next(); row.expect_end()) {
      gradient_ids_.add(row, made_.gradients.size());
      // Where it is not stated, the first value is that which the block before leaves.
      Gradient gradient{row.number(), since(5) ? row.number() : NAN, since(5) ? row.number() : 0};
      const std::array shape{row.whole(1), since(4) ? row.whole(-1) : 0};
      gradient.delay = microseconds(row);
      gradient.corners = shapes_.waveform(shape[0], shape[1], gradient_raster_);
      const std::vector<double>& values = gradient.corners->values;
      gradient.duration = gradient.corners->times.back() + (shape[1] > 0 ? 0 : gradient_raster_ / 2);
      if (shape[1] > 0) {
        gradient.first = 0;
        gradient.last = gradient.amplitude * values.back();
      } else if (!since(5)) {
        gradient.last =
            gradient.amplitude * (3 * values.back() - values[values.size() - (values.size() > 1 ? 2 : 1)]) / 2;
      }
      made_.gradients.push_back(std::move(gradient));
    }
  }

  void read_adcs() {
    for (Lines row = sections_.lines("ADC"); row.next(); row.expect_end()) {
      adc_ids_.add(row, made_.adcs.size());
      Adc adc{row.whole(1), row.number(1e-3, 1e12) / 1e9, microseconds(row)};
      if (adc.samples > limits::adc_samples)
        throw Error("an ADC event of the sequence has {} samples, and the limit is {}", adc.samples,
                    limits::adc_samples);
      for (int ppm = 0; ppm < 2 && since(5); ++ppm) row.number();
      adc.frequency_hz = row.number();
      adc.phase = row.number();
      if (const std::int32_t shape = since(5) ? row.whole() : 0; shape > 0) adc.modulation = shapes_.values(shape);
      if (adc.modulation && std::ssize(*adc.modulation) != adc.samples)
        row.refuse("has a phase shape of another length");
      made_.adcs.push_back(std::move(adc));
    }
  }

  Extension read_extension(std::string_view type, Lines& row) {
    if (type == "ROTATIONS") {
      const double real = row.number();
      const Vector imaginary{row.number(), row.number(), row.number()};
      const double size = std::sqrt(real * real + dot(imaginary, imaginary));
      if (std::abs(size - 1) > 0.01) row.refuse("is no unit quaternion");
      made_.rotations.push_back(rotation_of(real / size, step({}, 1 / size, imaginary)));
      return {.kind = Extension::rotates, .value = static_cast<std::int32_t>(made_.rotations.size() - 1)};
    }
    if (type != "LABELSET" && type != "LABELINC") return {type == "DELAYS" ? Extension::soft_delay : Extension::other};
    const std::int32_t value = row.whole(-INT32_MAX);
    const auto* name = std::ranges::find(label_names, row.word());
    if (name == label_names.end()) return {};
    return {type == "LABELSET" ? Extension::sets_label : Extension::increments_label,
            static_cast<Label>(name - label_names.begin()), value};
  }

  /// The section lists the links of all chains, and then for each type a table of what they do.
  void read_extensions() {
    std::vector<std::array<std::int32_t, 3>> links;
    std::map<std::pair<std::int32_t, std::int32_t>, Extension> tables;
    std::string_view type;
    std::int32_t type_id = 0;
    for (Lines row = sections_.lines("EXTENSIONS"); row.next();) {
      if (row.takes("extension")) {
        type = row.word();
        type_id = row.whole();
      } else if (type.empty()) {
        extension_ids_.add(row, links.size());
        links.push_back({row.whole(), row.whole(), row.whole()});
      } else {
        if (tables.size() >= limits::sequence_blocks) row.refuse("is past the limit");
        const std::int32_t id = row.whole();
        tables[{type_id, id}] = read_extension(type, row);
      }
    }
    for (const auto& link : links) {
      const auto found = tables.find({link[0], link[1]});
      if (found == tables.end())
        throw Error("the Pulseq sequence is damaged or truncated: entry {} of extension {} is missing", link[1],
                    link[0]);
      made_.extensions.emplace_back(found->second).next = extension_ids_.place_of(link[2]);
    }
  }

  /// Before 1.4 a block lasts as long as its longest event.
  [[nodiscard]] double end_of_events(const Block& block) const {
    double end = 0;
    if (block.pulse != no_event) end = made_.pulses[block.pulse].delay + made_.pulses[block.pulse].shape->duration;
    if (block.adc != no_event)
      end = std::max(end, made_.adcs[block.adc].time_of(static_cast<double>(made_.adcs[block.adc].samples) - 0.5));
    for (const std::int32_t place : {block.gradients.x, block.gradients.y, block.gradients.z}) {
      if (place != no_event) end = std::max(end, made_.gradients[place].delay + made_.gradients[place].duration);
    }
    return end;
  }

  void join_gradients(const Block& block, Vector& ends) {
    for (int axis = 0; axis < 3; ++axis) {
      const double before = std::exchange(ends[axis], 0);
      if (block.gradients[axis] == no_event) continue;
      Gradient& gradient = made_.gradients[block.gradients[axis]];
      if (std::isnan(gradient.first)) gradient.first = gradient.delay > 0 ? 0 : before;
      if (gradient.delay + gradient.duration > block.duration - 1e-9) ends[axis] = gradient.last;
    }
  }

  void read_blocks() {
    EventIds delay_ids("delay");
    std::vector<double> delays;
    for (Lines row = sections_.lines("DELAYS"); row.next(); row.expect_end()) {
      delay_ids.add(row, delays.size());
      delays.push_back(microseconds(row));
    }
    Vector ends{};
    for (Lines row = sections_.lines("BLOCKS"); row.next(); row.expect_end()) {
      if (std::ssize(made_.blocks) == limits::sequence_blocks)
        throw Error("the Pulseq sequence is past the limit of {} blocks", limits::sequence_blocks);
      row.whole();
      const std::int32_t timing = row.whole();
      const auto gradient = [&] { return gradient_ids_.place_of(row.whole()); };
      Block block{timing * block_raster_,
                  pulse_ids_.place_of(row.whole()),
                  {gradient(), gradient(), gradient()},
                  adc_ids_.place_of(row.whole()),
                  since(3) ? extension_ids_.place_of(row.whole()) : no_event};
      if (!since(4))
        block.duration = std::max(timing > 0 ? delays[delay_ids.place_of(timing)] : 0, end_of_events(block));
      join_gradients(block, ends);
      if (block.adc != no_event && (made_.samples += made_.adcs[block.adc].samples) > limits::sequence_samples)
        throw Error("the Pulseq sequence is past the limit of {} ADC samples", limits::sequence_samples);
      made_.blocks.push_back(block);
    }
    if (made_.blocks.empty()) throw Error("the Pulseq sequence is damaged or truncated: it has no blocks");
  }

  Sections sections_;
  Sequence made_;
  Shapes shapes_;
  double gradient_raster_ = 1e-5;
  double pulse_raster_ = 1e-6;
  double block_raster_ = 1e-5;
  EventIds pulse_ids_{"pulse"};
  EventIds gradient_ids_{"gradient"};
  EventIds adc_ids_{"ADC event"};
  EventIds extension_ids_{"extension"};
};

}  // namespace

Sequence parse_sequence(std::string_view text) { return Parser(text).parse(); }

}  // namespace mrirecon::pulseq

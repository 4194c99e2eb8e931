#include "io/signal_models.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "io/cfl/cfl.hpp"
#include "io/mrd/xml.hpp"
#include "primitives/core/error.hpp"
#include "recon/base/volume.hpp"
#include "recon/scan/header.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

/// Its values are refused before they are read if its extents are.
Curves read_curves(const std::filesystem::path& path, int last_dimension, const char* layout) {
  if (!cfl::names_array(path)) throw Error("{} must be a .cfl with {}", path.string(), layout);
  const cfl::Reader reader(path);
  const cfl::Extents& extents = reader.extents();
  if (extents.stride(cfl::echo) != 1 || extents.stride(last_dimension + 1) != extents.elements() ||
      extents[cfl::echo] < 2)
    throw Error("{} must have {}, and no other extent above 1", path.string(), layout);
  if (extents[cfl::echo] > UINT16_MAX || extents.elements() > limits::dictionary_values)
    throw Error("{} is past the limit of 65535 frames or {} values", path.string(), limits::dictionary_values);
  Curves curves{extents[cfl::echo], std::vector<Complex>(extents.elements())};
  reader.read(0, curves.values);
  if (!all_finite(curves.values)) throw Error("{} holds values that are not finite", path.string());
  return curves;
}

/// Spreadsheets part their columns by any of these, and may quote them.
std::vector<std::string> cells_of(std::string line) {
  std::ranges::replace_if(
      line, [](char letter) { return letter == ',' || letter == ';' || letter == '"'; }, ' ');
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

Curves read_basis(const std::filesystem::path& path) {
  return read_curves(path, 6, "the frames on dimension 5 and the coefficients on 6");
}

Dictionary read_dictionary(const std::filesystem::path& path) {
  Dictionary dictionary{read_curves(path, 7, "the frames on dimension 5 and the entries on 6, or on 6 and 7")};
  const std::filesystem::path beside = sibling(cfl::data_file(path), "_parameters.cfl");
  const Curves times = read_curves(beside, 7, "T1 and T2 on dimension 5 and the dictionary's entries after that");
  if (times.frames != 2 || times.count() != dictionary.signals.count())
    throw Error("{} must hold T1 and T2 for each of the dictionary's {} entries", beside.string(),
                dictionary.signals.count());
  const Index columns = cfl::read_extents(path)[6];
  dictionary.columns = columns > 1 ? columns : times.count();
  for (Index entry = 0; entry < times.count(); ++entry) {
    dictionary.t1_ms.push_back(times.values[2 * entry].re);
    dictionary.t2_ms.push_back(times.values[2 * entry + 1].re);
  }
  if (std::min(std::ranges::min(dictionary.t1_ms), std::ranges::min(dictionary.t2_ms)) <= 0 ||
      std::ranges::max(dictionary.t1_ms) < 20)
    throw Error("the times in {} must be above 0, and in ms", beside.string());
  return dictionary;
}

Schedule read_schedule(const std::filesystem::path& path) {
  const File file = File::open(path);
  if (file.size() > limits::header_bytes)
    throw Error("{} is past the limit of {} MiB", path.string(), limits::header_bytes >> 20);
  std::string text(file.size(), '\0');
  file.read(0, text.data(), text.size());
  std::istringstream lines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::vector<std::string> names;
  Schedule schedule;
  Index number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> cells = cells_of(xml::lower_case(line));
    ++number;
    if (cells.empty() || cells.front().starts_with('#')) continue;
    if (names.empty()) {
      names = cells;
      if (std::ranges::count(names, "flip_deg") == 1 && std::ranges::count(names, "tr_ms") == 1) {
        // A column of row numbers often has no name.
        if (line.starts_with(',')) names.insert(names.begin(), "");
        continue;
      }
      throw Error("{} must begin with a line that names the two columns flip_deg and tr_ms", path.string());
    }
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (names[column] != "tr_ms" && names[column] != "flip_deg") continue;
      const std::optional<double> value = cells.size() == names.size() ? parse_number(cells[column]) : std::nullopt;
      if (!value)
        throw Error("line {} of {} must hold a number in each column, with points for decimals", number, path.string());
      (names[column] == "tr_ms" ? schedule.repetition_times_ms : schedule.flip_degrees).push_back(*value);
    }
  }
  if (schedule.flip_degrees.empty()) throw Error("{} lists no pulses", path.string());
  return schedule;
}

std::string format_schedule(const Schedule& schedule) {
  std::string text = "flip_deg,tr_ms\n";
  for (std::size_t i = 0; i < schedule.flip_degrees.size(); ++i)
    text += fmt::format("{},{}\n", schedule.flip_degrees[i], schedule.repetition_times_ms[i]);
  return text;
}

}  // namespace mrirecon

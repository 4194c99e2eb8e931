#include "io/report/page.hpp"

#include <fmt/format.h>

#include <strings.h>

#include <algorithm>
#include <sstream>

#include "io/report/figures.hpp"
#include "io/report/words.hpp"
#include "io/version.hpp"

namespace mrirecon {
namespace {

using html::Element;

constexpr const char* page_style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 1280px; margin: 24px auto; padding: 0 20px }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere }
h2 { font-size: 18px; margin: 26px 0 8px; border-bottom: 1px solid #d0d7de }
h3 { font-size: 15px; margin: 12px 0 0 }
p { margin: 4px 0 8px; max-width: 46em; overflow-wrap: anywhere }
img { max-width: 100%; image-rendering: pixelated; display: block }
figure { margin: 0 }
figcaption, footer, code { color: #57606a; font-size: 13px }
footer { margin: 24px 0 }
summary { cursor: pointer; margin: 8px 0 }
.row { display: flex; flex-wrap: wrap; gap: 8px 10px; align-items: flex-start }
.row section { flex: 1 1 440px; min-width: 0 }
.frame { position: relative; width: fit-content; min-height: 40px; min-width: 40px; background: #000; display: grid; place-items: center }
#sampling img, #noise img { outline: 2px solid #8c959f }
.frame b { position: absolute; color: #ffd33d; font-size: 12px; line-height: 14px }
.left { left: 3px } .right { right: 3px } .top { top: 2px } .bottom { bottom: 2px }
.verdict { border-left: 5px solid #1a7f37; background: #dafbe1; padding: 6px 14px; margin: 12px 0 }
.warned { border-color: #bf8700; background: #fff8c5 }
table { border-collapse: collapse }
td { padding: 2px 14px 2px 0; vertical-align: top; border-bottom: 1px solid #eaeef2 }
.bar { background: #0969da; height: 14px; margin-top: 4px }
svg { max-width: 100%; font-size: 12px }
polyline { fill: none; stroke-linecap: round; stroke-linejoin: round }
.rule { stroke: #d0d7de } .limit { stroke: #cf222e; stroke-dasharray: 5 4 }
.faint { stroke: #0969da; opacity: 0.25 } .strong { stroke: #0969da; stroke-width: 2 } .dot { stroke-width: 8 }
)";

void add_heading(const Element& body, const RunRecord& run, const ScanHeader& header) {
  body.add("h1", run.scan.filename().string());
  std::vector<std::string> facts{header.detail("protocolName"), header.detail("systemVendor"),
                                 header.detail("systemModel")};
  if (const auto tesla = header.positive("systemFieldStrength_T")) facts.push_back(fmt::format("{:.3g} T", *tesla));
  std::erase(facts, "");
  if (!facts.empty()) body.add("p", fmt::format("From the header: {}", fmt::join(facts, ", ")));
  const auto& choices = run.journal.choices;
  const auto reason = choices.find("pipeline_reason");
  body.add("p", fmt::format("The pipeline was {}{}. It took {:.2f} s on {} ({}).", in_words(choices.at("pipeline")),
                            reason != choices.end() ? ", because " + in_words(reason->second) : "", run.total_seconds,
                            run.device.name(), run.device.hardware()));
}

void add_warnings(const Element& body, const Journal& journal) {
  const Element box =
      body.add("div", "", {{"id", "warnings"}, {"class", journal.warnings.empty() ? "verdict" : "verdict warned"}});
  if (journal.warnings.empty())
    return void(box.add("p", "There are no warnings. No check sees every fault, so look at the images too."));
  box.add("p", "The manual's page of warnings says what to do about each of these.");
  const Element list = box.add("ul");
  for (const auto& warning : journal.warnings) list.add("li", warning.second);
}

void add_stages(const Element& section, const Journal& journal) {
  std::vector<std::pair<std::string, double>> stages(journal.stage_seconds.begin(), journal.stage_seconds.end());
  std::ranges::sort(stages, std::greater(), [](const auto& stage) { return stage.second; });
  const Element table = section.add("table");
  for (const auto& stage : stages) {
    const Element row = table.add("tr");
    row.add("td", meaning_of_stage(stage.first));
    row.add("td", fmt::format("{:.3f} s", stage.second));
    const double pixels = 200 * stage.second / std::max(stages.front().second, 1e-9);
    row.add("td").add("div", "", {{"class", "bar"}, {"style", fmt::format("width: {:.0f}px", pixels)}});
  }
}

void add_choices(const Element& section, const RunRecord& run) {
  const Element table = section.add("table");
  const auto add_row = [&](const std::string& meaning, const std::string& value, const std::string& name) {
    const Element row = table.add("tr");
    row.add("td", meaning);
    row.add("td", value);
    row.add("td").add("code", name);
  };
  for (const ChoiceInWords& choice : in_words(run.journal.choices)) add_row(choice.meaning, choice.value, choice.name);
  for (const auto& used : run.device.choices().used)
    add_row(fmt::format("The variant of the primitive {}", used.first), fmt::format("{}", fmt::join(used.second, ", ")),
            "");
}

}  // namespace

bool names_page(const std::filesystem::path& path) {
  const std::string ending = path.extension();
  return strcasecmp(ending.c_str(), ".html") == 0 || strcasecmp(ending.c_str(), ".htm") == 0;
}

std::string format_page(const RunRecord& run, std::span<const ImageSeries> series) {
  pugi::xml_document document;
  const Element page = Element(document).add("html", "", {{"lang", "en"}});
  const Element head = page.add("head");
  head.add_void("meta", {{"charset", "utf-8"}});
  head.add_void("meta", {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}});
  head.add_void("meta", {{"http-equiv", "Content-Security-Policy"},
                         {"content", "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}});
  head.add("title", "mrirecon: " + run.scan.filename().string());
  head.add("style", page_style);

  const Element body = page.add("body");
  const auto section = [](const Element& parent, const char* id, const char* title) {
    const Element made = parent.add("section", "", {{"id", id}});
    made.add("h2", title);
    return made;
  };
  const auto row = [&] { return body.add("div", "", {{"class", "row"}}); };
  const Journal& journal = run.journal;
  add_heading(body, run, series.front().header());
  add_warnings(body, journal);
  const Element images = section(body, "images", "Images");
  for (const ImageSeries& each : series) html::add_images(images, each);
  if (journal.exhibits) {
    const Element data = row();
    html::add_sampling(section(data, "sampling", "Sampling"), *journal.exhibits);
    html::add_noise_correlation(section(data, "noise", "Noise correlation"), *journal.exhibits);
    html::add_coil_maps(section(body, "coil-maps", "Coil maps"), *journal.exhibits, series.front().layout());
  }
  const Element solver = row();
  if (journal.solves.empty()) {
    section(solver, "convergence", "Convergence and misfit").add("p", "This pipeline records no solves.");
  } else {
    html::add_convergence(section(solver, "convergence", "Convergence"), journal.solves);
    html::add_misfit(section(solver, "misfit", "Misfit"), journal.solves);
  }
  add_stages(section(body, "time", "Time by stage"), journal);
  add_choices(section(body, "choices", "What was read and chosen"), run);
  body.add("footer", fmt::format("mrirecon {} is research software, not a medical device.", version()));

  std::ostringstream text;
  text << "<!DOCTYPE html>\n";
  document.first_child().print(text, "", pugi::format_raw);
  text << '\n';
  return text.str();
}

}  // namespace mrirecon

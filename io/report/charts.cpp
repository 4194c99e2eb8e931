#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/report/figures.hpp"
#include "recon/checks/misfit.hpp"

namespace mrirecon::html {
namespace {

/// A chart in SVG, whose points are given as shares of its width and height.
class Chart {
 public:
  Chart(const Element& section, const std::string& across, Index last)
      : svg_(section.add("svg", "", {{"viewBox", "0 0 440 230"}, {"width", "440"}, {"role", "img"}})) {
    label(left, 205, "1", "middle");
    if (last > 1) label(left + width, 205, std::to_string(last), "middle");
    label(left + width / 2, 220, across, "middle");
  }

  void rule(double y, const std::string& text, const char* kind = "rule") const {
    line({{0, y}, {1, y}}, kind);
    label(left - 6, top + (1 - y) * height + 4, text, "end");
  }

  void line(const std::vector<std::pair<double, double>>& points, const char* kind) const {
    std::string text;
    // The first point is doubled, so that a line of one point shows as a dot.
    for (std::size_t i = 0; !points.empty() && i <= points.size(); ++i) {
      const auto& point = points[i == 0 ? 0 : i - 1];
      const double y = std::isfinite(point.second) ? std::clamp(point.second, 0.0, 1.0) : 1;
      text += fmt::format("{:.1f},{:.1f} ", left + point.first * width, top + (1 - y) * height);
    }
    svg_.add("polyline", "", {{"points", text}, {"class", kind + std::string(points.size() == 1 ? " dot" : "")}});
  }

 private:
  static constexpr double left = 56;
  static constexpr double top = 10;
  static constexpr double width = 364;
  static constexpr double height = 180;

  void label(double x, double y, const std::string& text, const char* anchor) const {
    svg_.add("text", text, {{"x", fmt::format("{:.1f}", x)}, {"y", fmt::format("{:.1f}", y)}, {"text-anchor", anchor}});
  }

  Element svg_;
};

double share(Index i, Index count) { return count > 1 ? static_cast<double>(i) / static_cast<double>(count - 1) : 0; }

}  // namespace

void add_convergence(const Element& section, std::span<const SolveRecord> solves) {
  constexpr Index most_lines = 48;
  constexpr int decades = 6;
  const auto iterations = [](const SolveRecord& solve) { return std::ssize(solve.residuals); };
  const auto extremes = std::ranges::minmax(solves, {}, iterations);
  const Index longest = iterations(extremes.max);
  const Chart chart(section, "iteration", longest);
  for (int decade = 0; decade <= decades; ++decade)
    chart.rule(1 - share(decade, decades + 1), decade == 0 ? "1" : fmt::format("1e-{}", decade));
  const auto draw = [&](const SolveRecord& solve, const char* kind) {
    std::vector<std::pair<double, double>> points;
    for (const float residual : solve.residuals)
      points.emplace_back(share(std::ssize(points), longest), 1 + std::log10(std::max(residual, 1e-9F)) / decades);
    chart.line(points, kind);
  };
  const Index lines = std::min(std::ssize(solves), most_lines);
  for (Index i = 0; i < lines; ++i) draw(solves[i * std::ssize(solves) / lines], "faint");
  draw(extremes.max, "strong");
  const Index shortest = iterations(extremes.min);
  section.add("p",
              fmt::format("Each line is the relative residual of an image, and should fall. The solver took {} {}.",
                          shortest < longest ? fmt::format("{} to {}", shortest, longest) : std::to_string(longest),
                          longest == 1 ? "iteration" : "iterations"));
}

void add_misfit(const Element& section, std::span<const SolveRecord> solves) {
  constexpr Index most_points = 400;
  const Index count = std::ssize(solves);
  const SolveRecord& worst = *std::ranges::max_element(solves, {}, &SolveRecord::excess_misfit);
  const double top = std::max(2 * suspicious_misfit, 1.1 * worst.excess_misfit);
  const Chart chart(section, "image", count);
  chart.rule(0, "0");
  chart.rule(1, fmt::format("{:.0f}%", 100 * top));
  chart.rule(suspicious_misfit / top, fmt::format("{:.0f}%", 100 * suspicious_misfit), "limit");
  // A point stands for the worst of its images.
  std::vector<std::pair<double, double>> points;
  const Index shown = std::min(count, most_points);
  for (Index i = 0; i < shown; ++i) {
    const auto some = solves.subspan(i * count / shown, (i + 1) * count / shown - i * count / shown);
    points.emplace_back(share(i, shown),
                        std::ranges::max_element(some, {}, &SolveRecord::excess_misfit)->excess_misfit / top);
  }
  chart.line(points, "strong");
  section.add("p", fmt::format("This is the share of the data that neither the image nor noise explains. The largest "
                               "is {:.1f}%, in frame {} of slice {}. Above the red line there is a warning.",
                               100 * worst.excess_misfit, worst.frame, worst.slice));
}

}  // namespace mrirecon::html

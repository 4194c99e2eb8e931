#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

/// What the pipelines share that fit maps to the contrasts of an image.

/// The time of each contrast in ms. Throws unless every image has at least `least` different ones. `purpose` is for the
/// message, such as "a T2 map".
std::vector<double> contrast_times(const Request& request, ContrastKind kind, Index least, std::string_view purpose);

/// How to make complex images of the contrasts, with common coil maps.
struct ContrastImaging {
  Needs needs;
  std::function<Imaging(const Task&)> plan;
};

enum class FittedPart { brightness, phase };

/// They are solved for if the scan needs that, and else combined by the maps. Where their brightness is fitted, all are
/// regularised alike. Throws for options that would lose their phase.
ContrastImaging contrast_imaging(const Request& request, FittedPart fitted);

/// Gives each series one frame for each image of the scan, without its contrast.
std::vector<Series> map_series(const Request& request, std::vector<Series> maps);

Images real_images(std::span<const float> values, float scale);

}  // namespace mrirecon

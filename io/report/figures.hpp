#pragma once

#include "io/images/series.hpp"
#include "io/report/markup.hpp"
#include "recon/base/exhibits.hpp"
#include "recon/base/journal.hpp"

/// The pictures and charts of the report's page. Each function appends to a section.
namespace mrirecon::html {

/// Only an image that is oriented is marked with the patient's sides.
void add_images(const Element& section, const ImageSeries& series);
void add_sampling(const Element& section, const Exhibits& exhibits);
void add_coil_maps(const Element& section, const Exhibits& exhibits, const ScanLayout& layout);
void add_noise_correlation(const Element& section, const Exhibits& exhibits);

void add_convergence(const Element& section, std::span<const SolveRecord> solves);
void add_misfit(const Element& section, std::span<const SolveRecord> solves);

}  // namespace mrirecon::html

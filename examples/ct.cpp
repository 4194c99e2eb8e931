// Parallel-beam CT of a disc from 16 views. The transform of each projection is a spoke through the object's own.

#include <cmath>
#include <iostream>
#include <mrirecon/mrirecon.hpp>
#include <numbers>

int main() try {
  constexpr int size = 64;
  constexpr int views = 16;
  const auto centred = [](int index) { return static_cast<float>(index < size / 2 ? index : index - size); };
  std::vector<mrirecon::Complex> sinogram;
  std::vector<float> spokes;
  for (int i = 0; i < views * size; ++i) {
    const int view = i / size;
    const float angle = std::numbers::pi_v<float> * static_cast<float>(view) / views;
    const float from_disc = centred(i % size) - 8 * std::cos(angle);
    sinogram.emplace_back(2 * std::sqrt(std::max(15 * 15 - from_disc * from_disc, 0.0F)));
    for (const float along : {std::cos(angle), std::sin(angle)}) spokes.push_back(along * centred(i % size) / size);
  }
  std::vector<mrirecon::Complex> measured(sinogram.size());
  mrirecon::fft({size}).forward(sinogram, measured);

  const mrirecon::Operator model = mrirecon::encoding(
      mrirecon::SignalModel({size, size}, spokes).weights(mrirecon::density_weights({size, size}, spokes)));
  const auto error_with = [&](const mrirecon::Options& options) {
    std::vector<mrirecon::Complex> image(model.input_size());
    model.solve(measured, image, options);
    double sum = 0;
    for (int i = 0; i < size * size; ++i) {
      const bool is_inside = std::hypot(i % size - size / 2 - 8, std::floor(i / double{size}) - size / 2.0) < 15;
      sum += std::norm(image[i] - (is_inside ? 1.0F : 0.0F));
    }
    return std::sqrt(sum) / size;
  };
  const double plain = error_with(mrirecon::Options().set("lambda", 0.01));
  const double varied = error_with(mrirecon::Options().set("regularizer", "tv").set("lambda", 0.01));
  std::cout << (varied < 0.6 * plain ? "total variation is better: " : "no gain: ") << varied << ", " << plain << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

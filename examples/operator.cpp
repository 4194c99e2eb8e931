#include <iostream>
#include <mrirecon/mrirecon.hpp>
#include <random>

int main() try {
  std::mt19937 random(1);
  std::vector<float> trajectory(2 * 20000);
  for (float& k : trajectory) k = std::uniform_real_distribution(-0.5F, 0.5F)(random);
  const mrirecon::Operator model = mrirecon::encoding({{64, 48}, trajectory});

  std::vector<mrirecon::Complex> image(model.input_size(), 7), samples(model.output_size()), solved(image.size());
  model.forward(image, samples);
  model.solve(samples, solved, mrirecon::Options().set("iterations", 30));
  std::cout << "recovered " << std::lround(solved[0].real()) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

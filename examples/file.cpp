#include <iostream>
#include <mrirecon/mrirecon.hpp>

int main() try {
  const auto result = mrirecon::reconstruct("scan.h5", mrirecon::Options().set("pipeline", "sense"));
  for (const std::string& warning : result.warnings()) std::cerr << warning << '\n';
  const mrirecon::Image image = result.images().front();
  std::cout << image.shape()[0] << " x " << image.shape()[1] << ", " << image.values().size() << " voxels\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

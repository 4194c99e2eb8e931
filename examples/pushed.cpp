#include <ismrmrd/dataset.h>

#include <iostream>
#include <mrirecon/mrirecon.hpp>

int main() try {
  ISMRMRD::Dataset scanner("scan.h5", "dataset", false);
  std::string xml;
  scanner.readHeader(xml);

  mrirecon::Reconstructor reconstructor(xml, {}, [](const mrirecon::Image& image) {
    std::cout << "slice " << image.counter(mrirecon::Counter::slice) << " is ready\n";
  });
  ISMRMRD::Acquisition readout;
  for (std::uint32_t i = 0; i < scanner.getNumberOfAcquisitions(); ++i) {
    scanner.readAcquisition(i, readout);
    reconstructor.push(std::as_bytes(std::span(&readout.getHead(), 1)), {readout.data_begin(), readout.data_end()},
                       {readout.traj_begin(), readout.traj_end()});
  }
  for (const std::string& warning : reconstructor.finish().warnings()) std::cerr << warning << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

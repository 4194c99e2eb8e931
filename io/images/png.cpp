#include "io/images/png.hpp"

#include "io/images/itk.hpp"
// The line above must come first.
#include <itkPNGImageIO.h>

#include <fstream>

#include "primitives/core/error.hpp"

namespace mrirecon {

void write_png(const std::filesystem::path& path, const Picture& picture) {
  const auto io = itk::PNGImageIO::New();
  io->SetNumberOfDimensions(2);
  io->SetDimensions(0, picture.width);
  io->SetDimensions(1, picture.height);
  io->SetComponentType(itk::IOComponentEnum::UCHAR);
  io->SetUseCompression(true);
  io->SetFileName(path.string());
  try {
    io->Write(picture.pixels.data());
  } catch (const itk::ExceptionObject& error) {
    throw Error("cannot write {}: {}", path.filename().string(), error.GetDescription());
  }
  // ITK does not check that the file closed, so look for the last chunk.
  std::string last(4, ' ');
  std::ifstream(path, std::ios::binary).seekg(-8, std::ios::end).read(last.data(), 4);
  if (last != "IEND") throw Error("{} could not be written whole; check the free space", path.filename().string());
}

}  // namespace mrirecon

#pragma once

#include "io/images/itk.hpp"
// The line above must come first.
#include <itkNiftiImageIO.h>

#include <filesystem>
#include <span>

#include "primitives/core/error.hpp"
#include "primitives/core/shape.hpp"

/// For the sources that read NIfTI through ITK.
namespace mrirecon {

template <class Work>
void with_itk_errors(const char* verb, const std::filesystem::path& path, const Work& work) {
  try {
    work();
  } catch (const itk::ExceptionObject& error) {
    throw Error("cannot {} {}: {}", verb, path.filename().string(), error.GetDescription());
  }
}

/// Reads the header, and checks it against the limits and the file's length.
itk::NiftiImageIO::Pointer open_nifti(const std::filesystem::path& path);

/// Throws unless the file, once unpacked, has the length that its header implies.
void check_unpacked_length(const std::filesystem::path& path, double bytes);

}  // namespace mrirecon

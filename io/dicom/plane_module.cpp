#include "io/dicom/plane_module.hpp"

#include "io/images/itk.hpp"
// The line above must come first.
#include <gdcmImageHelper.h>
#include <itkGDCMImageIO.h>
#include <itkMetaDataObject.h>

bool mrirecon_write_dicom_plane(const char* path, const mrirecon::Geometry& stack, const mrirecon::dicom::Tags& tags,
                                const float* values) {
  // Without this, GDCM turns an MR image with a rescale slope into an incomplete enhanced one.
  gdcm::ImageHelper::SetForceRescaleInterceptSlope(true);
  const auto io = itk::GDCMImageIO::New();
  io->SetKeepOriginalUID(true);
  io->SetNumberOfDimensions(2);
  for (int axis = 0; axis < 2; ++axis) {
    io->SetDimensions(axis, stack.matrix[axis]);
    io->SetSpacing(axis, stack.voxel_mm[axis]);
  }
  io->SetComponentType(itk::IOComponentEnum::FLOAT);
  for (const auto& tag : tags) itk::EncapsulateMetaData(io->GetMetaDataDictionary(), tag.first, tag.second);
  io->SetFileName(path);
  try {
    io->Write(values);
  } catch (const itk::ExceptionObject&) {
    return false;
  }
  return true;
}

#include "io/dicom/plane_module.hpp"

#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmWriter.h>

#include <sstream>

namespace {

gdcm::DataElement element_of(const gdcm::Tag& tag, gdcm::VR representation, std::string_view bytes) {
  gdcm::DataElement element(tag, 0, representation);
  if (!bytes.empty()) element.SetByteValue(bytes.data(), static_cast<std::uint32_t>(bytes.size()));
  return element;
}

/// The bytes of the numbers in a text that parts them by backslashes.
std::string as_doubles(const std::string& text) {
  std::string bytes;
  std::istringstream numbers(text);
  numbers.imbue(std::locale::classic());
  for (double number = 0; numbers >> number; numbers.ignore())
    bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
  return bytes;
}

}  // namespace

bool mrirecon_encode_dicom_plane(const mrirecon::dicom::Tags& tags, std::span<const std::int16_t> pixels,
                                 std::string& bytes) {
  gdcm::Writer writer;
  gdcm::DataSet& data = writer.GetFile().GetDataSet();
  for (const auto& entry : tags) {
    gdcm::Tag tag;
    tag.ReadFromPipeSeparatedString(entry.first.c_str());
    const gdcm::VR representation = gdcm::Global::GetInstance().GetDicts().GetDictEntry(tag).GetVR();
    std::string value = entry.second;
    if (representation == gdcm::VR::US) {
      const int number = std::stoi(value);
      value = {static_cast<char>(number & 0xFF), static_cast<char>(number >> 8)};
    }
    if (representation == gdcm::VR::FD) value = as_doubles(value);
    if (value.size() % 2 == 1) value += representation == gdcm::VR::UI ? '\0' : ' ';
    data.Insert(element_of(tag, representation, value));
  }
  data.Insert(
      element_of({0x7FE0, 0x0010}, gdcm::VR::OW, {reinterpret_cast<const char*>(pixels.data()), pixels.size_bytes()}));
  writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ImplicitVRLittleEndian);
  std::ostringstream stream;
  writer.SetStream(stream);
  if (!writer.Write()) return false;
  bytes = stream.str();
  return true;
}

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "io/mrd/xml.hpp"
#include "io/twix/header.hpp"

namespace mrirecon::twix {
namespace {

std::string digits_of(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isdigit(letter) == 0; });
  return text;
}

/// As the schema writes it, from digits that begin YYYYMMDD. It is empty for anything that is no day.
std::string date_of(const std::string& digits) {
  if (digits.size() < 8) return "";
  const int number = std::stoi(digits.substr(0, 8));
  const std::chrono::year_month_day day = std::chrono::year(number / 10000) / (number / 100 % 100) / (number % 100);
  if (!day.ok() || number < 18000000) return "";
  return fmt::format("{}-{}-{}", digits.substr(0, 4), digits.substr(4, 2), digits.substr(6, 2));
}

/// Likewise, from digits that begin YYYYMMDDhhmmss.
std::string time_of(const std::string& digits) {
  if (digits.size() < 14 || date_of(digits).empty() || digits.substr(8, 2) > "23" || digits[10] > '5' ||
      digits[12] > '5')
    return "";
  return fmt::format("{}:{}:{}", digits.substr(8, 2), digits.substr(10, 2), digits.substr(12, 2));
}

/// A frame of reference is made when the study begins, and has that moment as its eleventh number.
std::string moment_in(std::string_view uid) {
  for (int skipped = 0; skipped < 10; ++skipped) uid.remove_prefix(std::min(uid.find('.'), uid.size() - 1) + 1);
  return digits_of(std::string(uid.substr(0, uid.find('.'))));
}

std::string one_of(const std::string& text, std::initializer_list<std::string_view> words, const char* otherwise) {
  return std::ranges::count(words, text) > 0 ? text : otherwise;
}

}  // namespace

void describe_study(const Protocol& protocol, ScanHeader& header) {
  const XProtocol& meas = protocol.meas;
  const auto positive = [](double value) { return value > 0 ? fmt::format("{}", value) : ""; };
  const std::string frame = meas.text("YAPS", "tFrameOfReference");
  const std::string study_start = moment_in(frame);
  const std::string series_start = digits_of(meas.text("HEADER", "PrepareTimestamp"));
  const double sex = meas.number("RECOMPOSE", "PatientSex");
  header.details = {{"patientName", meas.text("RECOMPOSE", "tPatientName")},
                    {"patientWeight_kg", positive(meas.number("DICOM", "flUsedPatientWeight"))},
                    {"patientID", meas.text("RECOMPOSE", "PatientID")},
                    {"patientBirthdate", date_of(digits_of(meas.text("RECOMPOSE", "PatientBirthDay")))},
                    {"patientGender", sex == 1   ? "F"
                                      : sex == 2 ? "M"
                                      : sex == 3 ? "O"
                                                 : ""},
                    {"studyDate", date_of(study_start)},
                    {"studyTime", time_of(study_start)},
                    {"studyDescription", meas.text("RECOMPOSE", "tStudyDescription")},
                    {"seriesDate", date_of(series_start)},
                    {"seriesTime", time_of(series_start)},
                    {"patientPosition", one_of(meas.text("YAPS", "tPatientPosition"),
                                               {"HFP", "HFS", "HFDR", "HFDL", "FFP", "FFS", "FFDR", "FFDL"}, "")},
                    {"protocolName", protocol.yaps.text("tProtocolName")},
                    {"frameOfReferenceUID", frame},
                    {"systemVendor", one_of(meas.text("DICOM", "Manufacturer"), {"SIEMENS"}, "Siemens")},
                    {"systemModel", meas.text("DICOM", "ManufacturersModelName")},
                    {"systemFieldStrength_T", positive(meas.number("DICOM", "flMagneticFieldStrength"))},
                    {"institutionName", meas.text("DICOM", "InstitutionName")},
                    {"H1resonanceFrequency_Hz", positive(meas.number("DICOM", "lFrequency"))}};
  header.vendor = "siemens";
  header.is_from_vendors_file = true;
  header.table_offset_mm = {meas.number("YAPS", "lGlobalTablePosSag"), meas.number("YAPS", "lGlobalTablePosCor"),
                            meas.number("YAPS", "lGlobalTablePosTra")};
}

}  // namespace mrirecon::twix

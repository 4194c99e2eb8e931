#pragma once

#include <string>

/// Values in the forms that DICOM allows. What cannot be put into its form gives an empty text.
namespace mrirecon::dicom {

/// One value in UTF-8, of at most `most` bytes.
std::string text(const std::string& bytes, std::size_t most);
std::string person(const std::string& bytes);

/// These two take XML's form or DICOM's, and only what a calendar or a clock can show.
std::string date(const std::string& written);
std::string time(const std::string& written);
std::string time_of_day(double milliseconds);

/// A decimal string, which has at most 16 characters.
std::string decimal(double value);

bool is_uid(const std::string& uid);
/// These lie under the root 2.25. The first is random, and the second always the same for one name.
std::string fresh_uid();
std::string uid_named(const std::string& name);

}  // namespace mrirecon::dicom

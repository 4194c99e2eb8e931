#pragma once

#include <nlohmann/json.hpp>

#include "io/mrd/mrd_writer.hpp"
#include "io/mrd/xml_header.hpp"
#include "support/command.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {

inline std::string xml_element(const std::string& name, const std::string& content) {
  return fmt::format("<{0}>{1}</{0}>", name, content);
}

/// What a test adds to the header of a simulated scan.
struct Description {
  std::string vendor = "Acme";
  /// These two are the content of sequenceParameters and of measurementInformation.
  std::string sequence = {};
  std::string measurement = {};
  /// Further children of the root.
  std::string sections = {};
};

/// Runs the program on scans with headers of the test's choosing.
class DescribedScanTest : public CommandTest {
 protected:
  static Simulation small_scan(Protocol protocol = {}) {
    protocol.matrix = {16, 12, 1};
    protocol.coils = 2;
    protocol.acceleration = 1;
    return simulate(protocol);
  }

  void save(const std::string& name, MemorySource& scan, const Description& description = {}) {
    scan.header.vendor = description.vendor;
    scan.header.xml.clear();
    std::string xml = format_xml_header(scan.header, scan.index.front().channels);
    xml.erase(xml.find("<sequenceParameters"));
    xml.insert(xml.find("<acquisitionSystemInformation>"),
               description.sections + xml_element("measurementInformation", description.measurement));
    scan.header.xml = xml + xml_element("sequenceParameters", description.sequence) + "</ismrmrdHeader>";
    create_directories(at(name).parent_path());
    remove(at(name));
    write_mrd_scan(at(name), scan);
  }

  void succeed(const std::string& words) { ASSERT_EQ(mrirecon(words), 0) << words << ": " << said_; }

  [[nodiscard]] nlohmann::json json_in(const std::string& name) const { return nlohmann::json::parse(contents(name)); }
};

}  // namespace mrirecon::test

#include "io/mrd/xml_header.hpp"

#include <gmock/gmock.h>
#include <ismrmrd/xml.h>

#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

TEST(XmlHeader, TakesPrefixesAnyOrderAndMissingParts) {
  const ScanHeader header = parse_xml_header(R"(<?xml version="1.0"?>
    <m:ismrmrdHeader xmlns:m="http://www.ismrm.org/ISMRMRD">
      <m:userParameters><m:userParameterLong><m:value>true</m:value></m:userParameterLong></m:userParameters>
      <m:sequenceParameters><m:TE>2.5e-1</m:TE><m:TE> +7 </m:TE></m:sequenceParameters>
      <m:encoding>
        <m:trajectory> Cartesian </m:trajectory>
        <m:encodedSpace><m:matrixSize><m:y>96.0</m:y><m:x>70000</m:x></m:matrixSize></m:encodedSpace>
      </m:encoding>
      <m:version>99</m:version>
      <m:acquisitionSystemInformation><m:systemVendor>SIEMENS</m:systemVendor></m:acquisitionSystemInformation>
    </m:ismrmrdHeader>)");
  ASSERT_EQ(header.encodings.size(), 1);
  EXPECT_EQ(header.encodings[0].encoded.matrix, (Shape{70000, 96, 0}));
  EXPECT_EQ(header.encodings[0].trajectory, "cartesian");
  EXPECT_FALSE(header.encodings[0].centre_line.has_value());
  EXPECT_EQ(header.vendor, "siemens");
  EXPECT_EQ(header.echo_times_ms, (std::vector{0.25, 7.0}));
}

TEST(XmlHeader, IsDecodedAsItDeclares) {
  const auto name_in = [](const std::string& encoding, const std::string& name) {
    return parse_xml_header("<?xml version=\"1.0\" encoding=\"" + encoding + "\"?><h><encoding/><subjectInformation>" +
                            "<patientName>" + name + "</patientName></subjectInformation></h>")
        .detail("patientName");
  };
  EXPECT_EQ(name_in("UTF-8", "\u00FC"), "\u00FC");
  EXPECT_EQ(name_in("ISO-8859-1", "\xFC"), "\u00FC");
  EXPECT_EQ(name_in("windows-1252", "\x8A"), "\u0160");
  EXPECT_THAT(refusal([&] { name_in("runes", ""); }), HasSubstr("unknown encoding"));
}

TEST(XmlHeader, GivesEpiTimingCoilsNoiseAndAMultibandFactorInUserParameters) {
  const ScanHeader header =
      parse_xml_header(R"(<h><measurementInformation><measurementDependency><dependencyType>Noise</dependencyType>
    <measurementID>7</measurementID></measurementDependency></measurementInformation><acquisitionSystemInformation>
    <coilLabel><coilName>A</coilName></coilLabel><coilLabel><coilName/></coilLabel></acquisitionSystemInformation>
    <encoding><trajectoryDescription><identifier>ConventionalEPI</identifier><userParameterLong><name>rampUpTime</name>
    <value>160</value></userParameterLong><userParameterLong><name>other</name><value>true</value></userParameterLong>
    </trajectoryDescription></encoding><sequenceParameters><echo_spacing>0.5</echo_spacing></sequenceParameters>
    <userParameters><userParameterLong><name>MultiBandFactor</name><value>3</value></userParameterLong></userParameters></h>)");
  EXPECT_EQ(header.noise_measurement, "7");
  EXPECT_EQ(header.coil_names, (std::vector<std::string>{"A", ""}));
  EXPECT_EQ(header.encodings[0].trapezoid.ramp_up_us, 160);
  EXPECT_EQ(header.echo_spacing_ms, 0.5);
  EXPECT_EQ(header.encodings[0].simultaneous_slices, 3);
}

TEST(XmlHeader, RefusalsNameTheCause) {
  const auto message = [](const char* xml) { return refusal([=] { parse_xml_header(xml); }); };
  EXPECT_THAT(message("<a><b></a>"), HasSubstr("does not parse"));
  EXPECT_THAT(message("<a/>"), HasSubstr("no <encoding>"));
  const ScanHeader header = parse_xml_header(
      "<a><encoding><reconSpace><fieldOfView_mm><x>220,5</x></fieldOfView_mm></reconSpace></encoding></a>");
  EXPECT_THAT(refusal([&] { header.encodings[0].require(EncodingSpace::Numbers::size); }),
              HasSubstr("'220,5' in fieldOfView_mm/x"));
}

TEST(XmlHeader, WhatIsWrittenSatisfiesLibismrmrd) {
  ScanHeader header = simulate({.matrix = {8, 6, 4}, .coils = 1}).scan->header;
  header.vendor = "<a & b>";
  ISMRMRD::IsmrmrdHeader parsed;
  ISMRMRD::deserialize(format_xml_header(header, 1).c_str(), parsed);
  EXPECT_EQ(parsed.encoding.at(0).encodedSpace.matrixSize.x, 16);
  EXPECT_EQ(parsed.encoding.at(0).encodingLimits.kspace_encoding_step_2->center, 2);
  EXPECT_EQ(*parsed.acquisitionSystemInformation->systemVendor, "<a & b>");
}

}  // namespace
}  // namespace mrirecon::test

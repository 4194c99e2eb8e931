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

TEST(XmlHeader, RefusalsNameTheCause) {
  const auto message = [](const char* xml) { return refusal([=] { parse_xml_header(xml); }); };
  EXPECT_THAT(message("<a><b></a>"), HasSubstr("does not parse"));
  EXPECT_THAT(message("<a/>"), HasSubstr("no <encoding>"));
  EXPECT_THAT(
      message("<a><encoding><reconSpace><fieldOfView_mm><x>220,5</x></fieldOfView_mm></reconSpace></encoding></a>"),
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

// Outputs appear whole or not at all, and hold no patient on request.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "io/files.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/outputs.hpp"
#include "support/command.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;
using OutputsTest = CommandTest;

TEST_F(OutputsTest, AStreamComesFromStandardInputOrAPipe) {
  simulate_scan("-o scan.mrd");
  ASSERT_EQ(mrirecon("scan.mrd -o a.nii"), 0) << said_;
  ASSERT_EQ(mrirecon("- -o b.nii", "cat scan.mrd |"), 0) << said_;
  ASSERT_EQ(mrirecon("/dev/stdin -o c.nii", "cat scan.mrd |"), 0) << said_;
  EXPECT_EQ(contents("a.nii"), contents("b.nii"));
  EXPECT_EQ(contents("a.nii"), contents("c.nii"));
  expect_refusal("-", "not an MRD v1 stream", 1, "yes 2>/dev/null |");
  expect_refusal("-", "truncated", 1, "head -c 50000 scan.mrd |");
  expect_refusal("- -o scan.mrd < scan.mrd", "is an input");
}

TEST_F(OutputsTest, AFullDiskLeavesTheOldFileAndNothingElse) {
  simulate_scan();
  for (const std::string name : {"out.nii", "out.nrrd", "out.h5", "out.mrd", "out.cfl", "out.nii.gz", "out/"}) {
    if (name != "out/") write_file(at(name), "old");
    if (name == "out.cfl") write_file(at("out.hdr"), "# Creator\nmrirecon\n");
    // In blocks of 512 bytes. The images fill exactly 15, so with that limit it is the output itself that fails.
    for (const int blocks : {1, name == "out.nii.gz" || name == "out/" ? 7 : 15}) {
      expect_refusal("scan.h5 --report r.json -o " + name, "writ", 1, fmt::format("ulimit -f {};", blocks));
      EXPECT_EQ(contents(name), name == "out/" ? "" : "old");
    }
  }
}

TEST_F(OutputsTest, AnInterruptLeavesNothing) {
  ASSERT_EQ(mrirecon("simulate --matrix 64 --repetitions 30 -o scan.h5"), 0);
  const auto files = listing();
  for (const std::string signal : {"INT", "TERM", "HUP"}) {
    // The folder shows that the run has begun, and the iterations keep it from ending.
    EXPECT_EQ(
        shell(fmt::format("env --default-signal '{}' scan.h5 -o out/ --iterations 100000 --tolerance 0 & "
                          "while [ ! -d out ] && kill -0 $!; do sleep 0.02; done; kill -{} $!; wait $!; [ $? -gt 128 ]",
                          program(), signal)),
        0)
        << said_;
    EXPECT_EQ(listing(), files);
  }
}

TEST_F(OutputsTest, AnInterruptLeavesNothingWhileScratchFilesAreBeingMade) {
  const auto files = listing();
  // Abandoning is final, so each try has a process of its own.
  for (int attempt = 0; attempt < 50; ++attempt) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      std::set_terminate([] { std::_Exit(1); });
      Outputs outputs({});
      outputs.reserve_folder(at("out"));
      std::atomic<int> made = 0;
      std::thread maker([&] {
        for (;; ++made) File::scratch(at("out"));
      });
      while (made <= attempt) std::this_thread::sleep_for(std::chrono::microseconds(100));
      Outputs::abandon_all();
      std::_Exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
    ASSERT_EQ(listing(), files);
  }
}

TEST_F(OutputsTest, AnonymizeLeavesThePatientOutOfEveryFormat) {
  const Simulation simulation = simulate({.matrix = {16, 16, 1}, .coils = 2, .acceleration = 1});
  std::string& xml = simulation.scan->header.xml = format_xml_header(simulation.scan->header, 2);
  xml.insert(
      xml.find("<acquisitionSystemInformation>"),
      "<!-- SECRET "
      "--><subjectInformation><patientName>SECRET</patientName><patientID>SECRET</patientID></subjectInformation>"
      "<studyInformation><studyDescription>SECRET</studyDescription></studyInformation>"
      "<measurementInformation><protocolName>SECRET</protocolName><patientPosition>HFS</patientPosition></"
      "measurementInformation>"
      "<userParameters><userParameterString><name>a</name><value>SECRET</value></userParameterString></"
      "userParameters>");
  xml.insert(xml.find("<systemVendor>"), "<institutionName>SECRET</institutionName>");
  xml.insert(xml.find("</encoding>"),
             "<trajectoryDescription><identifier>ConventionalEPI</identifier><comment>SECRET</comment>"
             "</trajectoryDescription><note by='SECRET'>SECRET</note>");
  write_mrd_scan(at("SECRET.h5"), *simulation.scan);
  for (const std::string name : {"out/a.h5", "out/a.mrd", "out/", "out/a.nii", "out/a.nrrd"}) {
    const bool has_header = !name.ends_with("nii") && !name.ends_with("nrrd");
    for (const bool anonymous : {false, true}) {
      ASSERT_EQ(mrirecon("SECRET.h5 -o " + name + (anonymous ? " --anonymize --report out/r.json" : ""),
                         "rm -rf out; mkdir out;"),
                0)
          << said_;
      EXPECT_EQ(shell("grep -rq SECRET out") == 0, has_header && !anonymous) << name;
      EXPECT_EQ(shell("grep -rq HFS out") == 0, has_header) << name;
    }
  }
  ASSERT_EQ(mrirecon("SECRET.h5 --anonymize"), 0);
  EXPECT_THAT(said_, HasSubstr("wrote anonymous_direct.nii.gz"));
}

TEST_F(OutputsTest, TheGFactorGoesBesideTheImage) {
  simulate_scan();
  ASSERT_EQ(mrirecon("scan.h5 --g-factor --snr-units --replicas 20 -o out.nii"), 0) << said_;
  EXPECT_NEAR(magnitudes("out_gfactor.nii").at(24 * 40 + 20).re, 1.3, 0.5);
  EXPECT_GT(magnitudes("out.nii").at(24 * 40 + 20).re, 300);
}

}  // namespace
}  // namespace mrirecon::test

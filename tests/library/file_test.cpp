#include <dlfcn.h>
#include <omp.h>

#include <csignal>
#include <cstring>
#include <future>

#include "library/fixture.hpp"

namespace mrirecon::test {
namespace {

using testing::HasSubstr;

class FileTest : public LibraryTest {
 protected:
  std::vector<float> nifti_values(const std::string& name) {
    const std::string bytes = contents(name).substr(352);
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }
};
ON_EVERY_DEVICE(FileTest);

TEST_P(FileTest, GivesTheImagesThatTheCommandWrites) {
  const auto scan = simulate("--slices 3 --repetitions 2");
  command("-q scan.h5 --pipeline sense --lambda 2e-7 --iterations 9 -o theirs.nii --device " + GetParam());
  const Options options = on_device().set("pipeline", "sense").set("lambda", 2e-7).set("iterations", 9);
  const Result result = reconstruct(scan, options);
  ASSERT_EQ(result.images().size(), 1);
  const Image image = result.images().front();
  EXPECT_THAT(image.shape(), testing::ElementsAre(40, 48, 3, 2));
  EXPECT_LT(relative_error(image.values(), nifti_values("theirs.nii")), 1e-5);
  EXPECT_EQ(image.counter(Counter::repetition, 1, 2), 1);
  EXPECT_EQ(image.counter(Counter::slice, 1, 2), 2);
  EXPECT_THAT(result.report(), HasSubstr("\"device\": \"" + GetParam()));
  expect_refusal([&] { return image.complex_values(); }, "is real");
  expect_refusal([&] { return image.mrd_header(2, 0); }, "no plane");

  EXPECT_TRUE(reconstruct_to_file(scan, at("ours.nii"), options).images().empty());
  EXPECT_LT(relative_error(nifti_values("ours.nii"), image.values()), 1e-5);
  reconstruct_to_file(scan, at("dicom/"), options);
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(at("dicom"))), 6);
}

TEST_P(FileTest, RefusesByNameAndPrintsNothing) {
  const auto scan = simulate("--write-prior");
  shell("head -c 9000 scan.h5 > cut.h5 && echo text > text.nii && zcat scan_prior.nii.gz | head -c 200 > cut.nii");
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const auto refuses = [&](const Options& options, const char* cause) {
    expect_refusal([&] { reconstruct(scan, options); }, cause);
  };
  refuses(on_device().set("lamda", 1), "no option named lamda");
  refuses(on_device().set("iterations", 0), "--iterations");
  refuses(on_device().set("pipeline", "b0"), "needs a field map");
  refuses(on_device().set("prior", at("text.nii")), "text.nii");
  refuses(on_device().set("prior", at("cut.nii")), "cut.nii");
  refuses(on_device().set("device", "cuda:99"), "cannot be used");
  expect_refusal([&] { reconstruct(at("cut.h5"), on_device()); }, "damaged");
  expect_refusal([&] { reconstruct(at("none.h5"), on_device()); }, "cannot read");
  expect_refusal([&] { reconstruct("", on_device()); }, "empty");
  expect_refusal([&] { reconstruct_to_file(scan, scan, on_device()); }, "is an input");
  EXPECT_THAT(reconstruct(scan, on_device().set("pipeline", "direct")).warnings(),
              testing::Contains(HasSubstr("aliased")));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST_P(FileTest, ProgressRisesAndMayStopTheWorkAtAnyPoint) {
  const auto scan = simulate("--repetitions 2");
  const Options options = on_device().set("iterations", 3);
  std::vector<double> seen;
  reconstruct_to_file(scan, at("whole.nii"), options, [&](double fraction) { return seen.push_back(fraction), true; });
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_EQ(seen.front(), 0);
  EXPECT_EQ(seen.back(), 1);
  const auto files = listing();
  for (std::size_t last = 1; last <= seen.size(); ++last) {
    std::size_t calls = 0;
    EXPECT_THROW(reconstruct_to_file(scan, at("cut.nii"), options, [&](double) { return ++calls < last; }), Cancelled);
    EXPECT_EQ(calls, last);
  }
  EXPECT_THROW(reconstruct(scan, options, [](double) -> bool { throw std::domain_error("mine"); }), std::domain_error);
  EXPECT_EQ(listing(), files);
}

// Slices that run side by side report by the clock, so the number of calls differs from run to run.
TEST_P(FileTest, ProgressRisesAndMayStopSlicesThatRunSideBySide) {
  const auto scan = simulate("--slices 3");
  const Options options = on_device().set("iterations", 3);
  const auto files = listing();
  for (const double limit : {0.0, 0.3, 1.0}) {
    std::vector<double> seen;
    const auto goes_on = [&](double fraction) { return seen.push_back(fraction), fraction < limit; };
    EXPECT_THROW(reconstruct_to_file(scan, at("cut.nii"), options, goes_on), Cancelled);
    EXPECT_TRUE(std::ranges::is_sorted(seen));
    EXPECT_EQ(std::ranges::count_if(seen, [&](double fraction) { return fraction >= limit; }), 1);
  }
  EXPECT_EQ(listing(), files);
}

/// What a host may have set for its thread.
auto thread_settings() {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  std::vector<std::pair<int, void (*)(int)>> signals;
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGXFSZ}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    signals.emplace_back(sigismember(&blocked, signal), action.sa_handler);
  }
  void* context = nullptr;
  if (void* driver = dlopen("libcuda.so.1", RTLD_LAZY))
    reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"))(&context);
  return std::tuple(omp_get_max_threads(), signals, context, std::to_string(0.5));
}

TEST_P(FileTest, LeavesTheCallersThreadAsItWas) {
  const auto scan = simulate("--trajectory radial");
  const Options options = on_device().set("threads", 1).set("lambda", "0.25");
  const Image expected = reconstruct(scan, options).images().front();
  shell("localedef -i de_DE -f ISO-8859-1 ./comma");
  setenv("LOCPATH", at("").c_str(), 1);
  const locale_t comma = newlocale(LC_NUMERIC_MASK, "comma", nullptr);
  unsetenv("LOCPATH");
  ASSERT_NE(comma, nullptr);
  std::async(std::launch::async, [&] {
    uselocale(comma);
    omp_set_num_threads(5);
    const auto before = thread_settings();
    EXPECT_EQ(std::get<3>(before), "0,500000");
    const Result result = reconstruct(scan, options, [&](double) {
      EXPECT_EQ(thread_settings(), before);
      return true;
    });
    EXPECT_LT(relative_error(result.images().front().values(), expected.values()), 1e-5);
    EXPECT_THROW(reconstruct(scan, options, [](double fraction) { return fraction == 0; }), Cancelled);
    fft({4}, on_device().set("threads", 2));
    EXPECT_EQ(thread_settings(), before);
  }).get();
  freelocale(comma);
}

TEST_P(FileTest, SeparateThreadsDoNotDisturbEachOther) {
  const auto scan = simulate("--trajectory radial --slices 2");
  const auto run = [&](int number) {
    const Options options = on_device().set("threads", 1).set("fourier", number % 2 == 0 ? "exact" : "toeplitz");
    reconstruct_to_file(scan, at(std::to_string(number) + ".h5"), options);
    return reconstruct(scan, options).images().front();
  };
  std::vector<std::future<Image>> running(4);
  for (int i = 0; i < 4; ++i) running[i] = std::async(std::launch::async, run, i);
  for (int i = 0; i < 4; ++i) {
    const Image image = running[i].get();
    EXPECT_LT(relative_error(image.values(), run(i).values()), 1e-4);
  }
}

TEST_P(FileTest, ExportsOnlyThePublicNames) {
  shell("nm -DC --defined-only '" + built("../lib/libmrirecon.so").string() + "' | cut -c20- > names");
  std::istringstream names(contents("names"));
  int count = 0;
  for (std::string name; std::getline(names, name); ++count) {
    EXPECT_THAT(name, testing::ContainsRegex("^(typeinfo (name )?for |vtable for )?mrirecon::v1::"));
    EXPECT_THAT(name, testing::Not(testing::ContainsRegex("State|Access|Call::")));
  }
  EXPECT_GT(count, 30);
}

}  // namespace
}  // namespace mrirecon::test

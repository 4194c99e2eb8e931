#include "io/tuning_cache.hpp"

#include <future>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "support/folder.hpp"

namespace mrirecon::test {
namespace {

class TuningCache : public InFolder {
 protected:
  const Tuning tuning_{
      DeviceTuning{"a CPU", {{"toeplitz", {"padded, 2D", 4096}, {{"fft", 0.5}}}}, {{"cartesian 2D", 1.5}}, 0}, {}};
};

TEST_F(TuningCache, KeepsATuning) {
  save_tuning(at("new/folder/t.json"), tuning_);
  const Tuning loaded = load_tuning(at("new/folder/t.json"));
  EXPECT_FALSE(loaded.gpu.has_value());
  EXPECT_EQ(loaded.cpu.value().timings.at(0).seconds.at("fft"), 0.5);
  EXPECT_EQ(loaded.cpu.value().slowness.at("cartesian 2D"), 1.5);
}

TEST_F(TuningCache, HasTheKeyOfTheFirstRelease) {
  save_tuning(at("t.json"), tuning_);
  EXPECT_TRUE(nlohmann::json::parse(contents("t.json")).at("machine").get<std::string>().starts_with("0.1.0; "));
}

TEST_F(TuningCache, AStaleOrDamagedFileIsNoTuning) {
  save_tuning(at("t.json"), tuning_);
  const std::string good = contents("t.json");
  const auto changed = [&](const char* place, const nlohmann::json& value) {
    auto json = nlohmann::json::parse(good);
    json[nlohmann::json::json_pointer(place)] = value;
    return json.dump();
  };
  for (const std::string& text :
       {std::string(), good.substr(0, good.size() / 2), std::string("[]"), changed("/machine", "another"),
        changed("/format", 2), changed("/cpu/timings", 3), changed("/cpu/slowness/x", -1)}) {
    write_file(at("t.json"), text);
    EXPECT_FALSE(load_tuning(at("t.json")).cpu.has_value()) << text;
  }
  EXPECT_FALSE(load_tuning(at("")).cpu.has_value());
  EXPECT_FALSE(load_tuning(at("missing")).cpu.has_value());
}

TEST_F(TuningCache, ReadersSeeAWholeFileWhileOthersWrite) {
  save_tuning(at("t.json"), tuning_);
  const auto write_and_read = [&] {
    int whole = 0;
    for (int round = 0; round < 30; ++round) {
      save_tuning(at("t.json"), tuning_);
      whole += load_tuning(at("t.json")).cpu ? 1 : 0;
    }
    return whole;
  };
  auto other = std::async(std::launch::async, write_and_read);
  EXPECT_EQ(write_and_read(), 30);
  EXPECT_EQ(other.get(), 30);
  EXPECT_EQ(listing().size(), 1);
}

}  // namespace
}  // namespace mrirecon::test

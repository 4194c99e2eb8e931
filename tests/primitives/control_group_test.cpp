#include "primitives/core/control_group.hpp"

#include "support/folder.hpp"

namespace mrirecon::test {
namespace {

class ControlGroupTest : public InFolder {
 protected:
  void put(const std::string& name, const std::string& text) {
    create_directories(at(name).parent_path());
    std::ofstream(at(name)) << text;
  }
};

TEST_F(ControlGroupTest, TheLeastLimitOfAGroupOrOneAboveItCountsInEitherVersion) {
  EXPECT_EQ(control_group_bytes(at("")), SIZE_MAX);
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  EXPECT_EQ(control_group_bytes(at("")), 5000);

  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n");
  put("sys/fs/cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(control_group_bytes(at("")), 7000);
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n");
  EXPECT_EQ(control_group_bytes(at("")), 6000);
}

}  // namespace
}  // namespace mrirecon::test

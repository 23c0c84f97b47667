#include <atomic>
#include <future>
#include <thread>

#include "machine/background.hpp"
#include "machine/control_groups.hpp"
#include "support/queue.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

using ControlGroups = InScratchFolder;

TEST_F(ControlGroups, LeaveTheLeastMemoryOfTheMachineAndEachOfThem) {
  write("proc/meminfo", "MemTotal:  900 kB\nMemAvailable:     100 kB\n");
  EXPECT_EQ(available_memory_bytes(path("")), 102400);
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "9000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 7000\n");
  EXPECT_EQ(available_memory_bytes(path("")), 8000);
  write("proc/self/cgroup", "4:memory:/old\n");
  write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/old/memory.stat", "total_rss 500\n");
  EXPECT_EQ(available_memory_bytes(path("")), 4500);
}

TEST_F(ControlGroups, GiveTheSmallestCpuQuota) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(path("")), std::nullopt);
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(path("")), 2.5);
  write("proc/self/cgroup", "3:cpu,cpuacct:/old\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota(path("")), 0.5);
}

class Queues : public InScratchFolder {
 protected:
  Queues() { setenv("TMPDIR", path("").c_str(), 1); }
  ~Queues() override { setenv("TMPDIR", users_folder_.c_str(), 1); }

  /// Returns once the ticket is in the queue. When it is served, it adds its group to `served`.
  std::future<void> join_queue(const std::string& group) {
    const fs::path folder = path("perfrepro-" + std::to_string(getuid()) + ".queues/test");
    const std::size_t before = folder_entries(folder).size();
    auto waiting = std::async(std::launch::async, [this, group] {
      const Ticket ticket("test", group, "testing");
      served += group;
    });
    while (folder_entries(folder).size() == before) std::this_thread::yield();
    return waiting;
  }

  std::string served;

 private:
  fs::path users_folder_ = fs::temp_directory_path();
};

TEST_F(Queues, ServeInTheOrderOfArrival) {
  std::optional<Ticket> first(std::in_place, "test", "a", "testing");
  std::vector<std::future<void>> others;
  // The last may overlap with the first, and still does not overtake those between them.
  for (const char* group : {"b", "c", "d", "a"}) others.push_back(join_queue(group));
  served += "-";
  first.reset();
  others.clear();
  EXPECT_EQ(served, "-bcda");
}

TEST_F(Queues, LetOneGroupOverlapAndForgetTheDead) {
  const std::string stale = "perfrepro-" + std::to_string(getuid()) + ".queues/test/000000000007.b";
  write(stale, "");
  const Ticket first("test", "a", "testing");
  const Ticket second("test", "a", "testing");
  EXPECT_FALSE(fs::exists(path(stale)));
}

/// Exits with whether it sees background work, so it needs a process of its own.
[[noreturn]] void look_beside_a_waiting_thread(bool has_timeout) {
  std::promise<void> never;
  std::atomic<pid_t> id = 0;
  const std::thread other([&, done = never.get_future()] {
    id = gettid();
    has_timeout ? static_cast<void>(done.wait_for(std::chrono::hours(1))) : done.wait();
  });
  while (id == 0 || !includes(read_file("/proc/self/task/" + std::to_string(id) + "/stat"), ") S "))
    std::this_thread::yield();
  _exit(has_background_work() ? 1 : 0);
}

TEST(BackgroundWork, IsAThreadThatWaitsForATimeAndNotOneThatWaitsForWork) {
  EXPECT_EXIT(look_beside_a_waiting_thread(false), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(look_beside_a_waiting_thread(true), testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace perfrepro

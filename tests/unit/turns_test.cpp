#include "studies/turns.hpp"

#include "judge/compare_rule.hpp"
#include "machine/memory.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

TEST(Turns, GoToWhoeverIsBehind) {
  EXPECT_TRUE(is_behind({{"a", "b"}, 2}, {{"a", "b"}, 3}));
  EXPECT_FALSE(is_behind({{"a", "b"}, 3}, {{"a", "b"}, 3}));
  EXPECT_TRUE(is_behind({{"a", "b"}, 9}, {{"b"}, 0}));
  EXPECT_FALSE(is_behind({{"b"}, 0}, {{"a", "b"}, 9}));
  EXPECT_TRUE(is_behind({{"b"}, 9}, {{}, 0}));
  EXPECT_FALSE(is_behind({{}, 0}, {{"b"}, 9}));
}

TEST(Turns, CancelWhatTheMachineDoesToBothSides) {
  const Numbers speeds = {10, 17, 11, 24, 13, 19};
  Measurement base = measured("a/b", speeds);
  Measurement candidate = base;
  for (std::size_t round = 0; round < speeds.size(); ++round) {
    const double ms = speeds[round];
    base.samples[round].turns_ms = {ms, 2 * ms, ms, 3 * ms};
    candidate.samples[round].turns_ms = {1.2 * ms, 2.4 * ms, 9 * ms};
  }
  const ComparedCase paired = compare_case(base, candidate, {Metric::wall, 0.1, 1, true});
  EXPECT_EQ(paired.verdict, Verdict::slower);
  EXPECT_NEAR(paired.ratio.value().estimate, 1.2, 1e-9);
  EXPECT_EQ(compare_case(base, candidate, {Metric::wall, 0.1}).verdict, Verdict::inconclusive);
}

TEST(Turns, GoOnLongerWhileTheyAreNoisy) {
  const auto stretch_after = [](const Numbers& turns_ms, const Round& last) {
    Measurement base = measured("a/b", {10});
    Measurement candidate = base;
    base.samples[0].turns_ms = Numbers(turns_ms.size(), 10);
    candidate.samples[0].turns_ms = turns_ms;
    return next_stretch(last, {compare_case(base, candidate, {Metric::wall, 0.1, 1, true})}, 0.1);
  };
  const Numbers noisy = {10, 17, 8, 13, 25};
  EXPECT_EQ(stretch_after(noisy, {{"a/b"}}), 4);
  EXPECT_EQ(stretch_after(noisy, {{"a/b", "a/c"}}), 2);
  EXPECT_EQ(stretch_after(noisy, {{"a/c"}}), 1);
  Round stretched{{"a/b"}};
  stretched.stretch = 4;
  EXPECT_EQ(stretch_after({20, 20.01, 19.99, 20.02, 19.98}, stretched), 1);
  EXPECT_EQ(stretch_after({}, stretched), 1);
}

class AvailableMemory : public InScratchFolder {};

TEST_F(AvailableMemory, IsTheLeastThatTheMachineAndEachControlGroupLeave) {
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

}  // namespace
}  // namespace perfrepro

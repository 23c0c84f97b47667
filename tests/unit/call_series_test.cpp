#include "model/call_series.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "studies/compare.hpp"
#include "tests/fake_machine.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

TEST(ThinnedCalls, KeepOneStallAtItsHeightAndPlace) {
  EXPECT_THAT(thinned_calls({1, 9, 2}), ElementsAre(1, 9, 2));
  for (const std::size_t count : {201, 1000, 9999}) {
    for (const std::size_t at : {std::size_t{0}, count / 3, count - 1}) {
      Numbers calls(count, 1);
      calls[at] = 40;
      const Numbers kept = thinned_calls(calls);
      ASSERT_EQ(kept.size(), kMostKeptCalls);
      EXPECT_EQ(std::count(kept.begin(), kept.end(), 40), 1);
      EXPECT_NEAR(std::max_element(kept.begin(), kept.end()) - kept.begin(),
                  1.0 * at * kMostKeptCalls / count, 2.5);
    }
  }
}

TEST(ThinnedCalls, KeepTheUsualCallBetweenFrequentStalls) {
  Numbers calls;
  for (int call = 1; call <= 10000; ++call) calls.push_back(call % 20 == 0 ? 40 : 1);
  const Numbers kept = thinned_calls(calls);
  EXPECT_EQ(std::count(kept.begin(), kept.end(), 1), 100);
  EXPECT_EQ(std::count(kept.begin(), kept.end(), 40), 100);
}

using KeptCalls = InScratchFolder;

TEST_F(KeptCalls, ReachTheSavedResultFromTheFirstTwoProcesses) {
  FakeMachine machine;
  const auto side = [&](double stall_ms) {
    const FakeCase only{[=](const FakeCall& call) { return call.index % 20 == 19 ? stall_ms : 1; }};
    return side_of(
        std::make_shared<FakeSampler>(machine, std::map<std::string, FakeCase>{{"fake/a", only}}));
  };
  write_json_file(path("saved.json"),
                  to_json(compare_side_by_side(side(1), side(41), {machine.options()})));
  const ComparedCase compared = read_as<Comparison>(JsonNode::load(path("saved.json"))).cases.at(0);
  EXPECT_THAT(compared.base.samples.at(0).calls_ms, AllOf(Contains(1), Not(Contains(41))));
  EXPECT_THAT(compared.candidate.samples.at(1).calls_ms, AllOf(Contains(1), Contains(41)));
  EXPECT_THAT(compared.candidate.samples.at(2).calls_ms, IsEmpty());
}

TEST_F(KeptCalls, AreDroppedOnlyFromSteadyCasesThatPass) {
  Measurement steady = measured("a/b", {1});
  steady.samples[0].calls_ms = {1, 1};
  Measurement stalling = steady;
  stalling.samples[0].means[Metric::wall] = 3;
  Measurement stepping = steady;
  stepping.samples[0].phases = {{"rest", 1}};
  RunResult result;
  result.cases = {{steady, Verdict::pass},
                  {steady, Verdict::regressed},
                  {stalling, Verdict::pass},
                  {stepping, Verdict::pass}};
  drop_steady_calls(result);
  std::vector<std::size_t> sizes;
  for (const auto& judged : result.cases)
    sizes.push_back(judged.measurement.samples[0].calls_ms.size());
  EXPECT_THAT(sizes, ElementsAre(0, 2, 2, 2));
}

}  // namespace
}  // namespace perfrepro

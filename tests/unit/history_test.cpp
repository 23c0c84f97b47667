#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "model/files/result_json.hpp"
#include "report/answer.hpp"
#include "report/changes.hpp"
#include "report/markdown.hpp"
#include "report/sharing.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

using NightlyLevel = std::function<double(int)>;

/// Runs of three processes, which share their night's noise.
std::vector<Numbers> nights_of(int count, const NightlyLevel& level, unsigned seed = 1,
                               double spread = 0.015) {
  std::mt19937 random(seed);
  std::lognormal_distribution<> noise(0, spread);
  std::vector<Numbers> runs;
  for (int night = 0; night < count; ++night) {
    const double tonight = level(night) * noise(random);
    runs.push_back({tonight, tonight * noise(random), tonight / 1.001});
  }
  return runs;
}

Strings changes_of(const std::vector<Numbers>& runs) {
  Strings found;
  for (const auto& change : find_change_points(runs, 0.05))
    found.push_back(change.kind == ChangePoint::Kind::step ? std::to_string(change.first_bad)
                                                           : "drift");
  return found;
}

TEST(ChangePoints, AreFoundWhereTheLevelMoved) {
  EXPECT_THAT(changes_of(nights_of(365, [](int night) { return night < 200 ? 1 : 1.4; })),
              ElementsAre("200"));
  EXPECT_THAT(
      changes_of(nights_of(212, [](int night) { return night < 100 || night >= 112 ? 1 : 5; })),
      ElementsAre("100", "112"));
  EXPECT_THAT(changes_of(nights_of(6, [](int night) { return night < 3 ? 1 : 2; })),
              ElementsAre("3"));
}

TEST(ChangePoints, OfTenPercentAreFoundWithinThreeNights) {
  int found = 0;
  for (unsigned seed = 0; seed < 100; ++seed)
    found += changes_of(nights_of(
                 63, [](int night) { return night < 60 ? 1 : 1.1; }, seed)) == Strings{"60"}
                 ? 1
                 : 0;
  EXPECT_GE(found, 95);
}

TEST(ChangePoints, AreNotFoundInNoiseOrTwoBadNights) {
  for (unsigned seed = 0; seed < 50; ++seed)
    EXPECT_THAT(changes_of(nights_of(
                    365, [](int) { return 1; }, seed, 0.05)),
                IsEmpty());
  for (const int first : {0, 20, 38})
    EXPECT_THAT(changes_of(nights_of(
                    40, [&](int night) { return night == first || night == first + 1 ? 3 : 1; })),
                IsEmpty())
        << first;
}

TEST(ChangePoints, StandOutFromDisturbancesThatLast) {
  const auto disturbed = [](int night) { return night % 12 >= 5 && night % 12 < 9 ? 1.08 : 1; };
  EXPECT_THAT(changes_of(nights_of(120, disturbed)), IsEmpty());
  EXPECT_THAT(changes_of(nights_of(
                  120, [&](int night) { return disturbed(night) * (night < 60 ? 1 : 1.5); })),
              ElementsAre("60"));
}

TEST(ChangePoints, ThatCreepOrAddUpAreOneDrift) {
  for (const int start : {0, 100}) {
    const auto runs = nights_of(
        start + 30, [&](int night) { return std::pow(1.01, std::max(night - start, 0)); });
    ASSERT_THAT(changes_of(runs), ElementsAre("drift")) << start;
    EXPECT_NEAR(find_change_points(runs, 0.05)[0].ratio, 1.33, 0.06);
  }
  EXPECT_THAT(changes_of(nights_of(
                  200, [](int night) { return std::pow(1.04, night / 50); }, 1, 0.003)),
              ElementsAre("drift"));
}

TEST(ChangePoints, DoNotDependOnTheUnitAndLieInOrder) {
  std::mt19937 random(3);
  for (unsigned seed = 0; seed < 100; ++seed) {
    double level = 1;
    auto runs = nights_of(
        static_cast<int>(seed), [&](int) { return level *= random() % 9 == 0 ? 1.3 : 0.99; }, seed);
    std::size_t reached = 0;
    for (const auto& change : find_change_points(runs, 0.05)) {
      EXPECT_TRUE(reached <= change.last_good && change.last_good < change.first_bad &&
                  change.first_bad <= change.end && change.end < runs.size())
          << seed;
      reached = change.end;
    }
    const Strings found = changes_of(runs);
    for (auto& run : runs) run = {1024 * median(run)};
    EXPECT_EQ(changes_of(runs), found) << seed;
  }
}

TEST(ChangeStatuses, FollowWhatWasTakenBackOrAccepted) {
  using Status = ChangeStatus;
  const auto step = [](std::size_t at, double ratio) {
    return ChangePoint{ChangePoint::Kind::step, at - 1, at, at, ratio};
  };
  EXPECT_THAT(statuses_of({step(10, 1.5), step(20, 1.2), step(30, 1 / 1.5)}, {}, 0.05),
              ElementsAre(Status::recovered, Status::unanswered, Status::faster));
  EXPECT_THAT(statuses_of({step(10, 1.5), step(20, 0.9)}, {}, 0.05),
              ElementsAre(Status::unanswered, Status::faster));
  EXPECT_THAT(statuses_of({step(10, 0.5), step(20, 1.2)}, {}, 0.05),
              ElementsAre(Status::faster, Status::unanswered));
  EXPECT_THAT(statuses_of({step(10, 1.5), step(20, 1.2)}, 15, 0.05),
              ElementsAre(Status::accepted, Status::unanswered));
  const ChangePoint drift{ChangePoint::Kind::drift, 0, 5, 30, 1.35};
  EXPECT_THAT(statuses_of({drift}, 28, 0.05), ElementsAre(Status::accepted));
  EXPECT_THAT(statuses_of({drift}, 20, 0.05), ElementsAre(Status::unanswered));
}

/// A month of nights with the cases `step`, `flat`, and `gone`, which fails and then stops running.
class Month : public InScratchFolder {
 protected:
  Month() {
    for (int day = 1; day <= 30; ++day) {
      RunResult& run = runs.emplace_back();
      run.provenance = {
          {"run"},
          std::string("2026-01-") + (day < 10 ? "0" : "") + std::to_string(day) + "T02:00:00Z",
          1};
      run.provenance.commit = std::string(38, 'c').insert(0, std::to_string(10 + day));
      run.measured = {
          "current",
          {{{"python", "3.11.7"}, {"hardware", "box"}, {"device", "cpu"}, {"threads", "1"}},
           {},
           {}}};
      run.measured.environment.packages = {{"numpy", day < 9 ? "2.2.6" : "2.3.0"}};
      run.measured.environment.imported = {"numpy"};
      const double step = day < 9 ? 1 : 1.3;
      run.cases = {{measured("a/step", {step, step, step}), Verdict::pass},
                   {measured("a/flat", {1, 1, 1}), Verdict::pass}};
      const double gone = day < 6 ? 1 : 2;
      if (day <= 10)
        run.cases.push_back(
            {measured("a/gone", {gone, gone, gone}), day < 6 ? Verdict::pass : Verdict::regressed});
    }
  }

  const Overview& overview(const HistoryRule& rule = {}) {
    for (std::size_t index = 0; index < runs.size(); ++index)
      write_json_file(path("results") / (std::to_string(index) + ".json"), to_json(runs[index]));
    archive = read_archive({path("results")}, Metric::wall);
    return overview_ = arrange(archive, Metric::wall, rule);
  }

  std::vector<RunResult> runs;
  Archive archive;

 private:
  Overview overview_;
};

TEST_F(Month, LeadsWithASlowdownInsideItsLimitAndNotWithACaseThatIsGone) {
  const Overview& seen = overview();
  EXPECT_EQ(answer_of(seen, {"current"}).sentence, "a/step got 30.0% slower on 2026-01-09");
  EXPECT_EQ(seen.retired.at(0).label, "a/gone");
  EXPECT_EQ(seen.changes.at(1).status, ChangeStatus::no_longer_run);
  EXPECT_EQ(differences_in_words(seen.changes[0]),
            "commit 18cccccccc -> 19cccccccc, pkg.numpy 2.2.6 -> 2.3.0");
  EXPECT_EQ(bisecting_command(seen.changes[0], Metric::wall, false),
            "perfrepro bisect a/step git=18cccccccccc,pkg.numpy=2.2.6 "
            "git=19cccccccccc,pkg.numpy=2.3.0 --device cpu --threads 1");
}

TEST_F(Month, KeepsWholeOnlyTheLatestOfEachCaseAndLosesNothingByThat) {
  const std::string report = markdown_report(overview());
  EXPECT_EQ(archive.runs.size(), 2U);
  EXPECT_EQ(archive.size(), 30U);
  EXPECT_EQ(markdown_report(arrange(read_archive({path("results")}), Metric::wall)), report);
}

TEST_F(Month, AnotherHostIsNoRegression) {
  for (std::size_t index = 0; index < runs.size(); ++index)
    runs[index].measured.environment[Fact::cpu] = index < 8 ? "one" : "other";
  EXPECT_EQ(count_unanswered(overview().changes), 0U);
}

TEST_F(Month, AnAcceptanceIsForItsCaseAndItsTime) {
  const auto open_after = [&](const std::string& entry) {
    return count_unanswered(
        overview({read_acceptances(
                     write("accepted.json", R"({"format": 1, "accepted": [{)" + entry + "}]}"))})
            .changes);
  };
  EXPECT_EQ(open_after(R"("case": "a/step", "until": "2026-01-09", "reason": "why")"), 0U);
  EXPECT_EQ(open_after(R"("case": "a/step", "until": "2026-01-08", "reason": "why")"), 1U);
  EXPECT_EQ(open_after(R"("case": "a/flat", "until": "2026-01-20", "reason": "why")"), 1U);
  EXPECT_EQ(
      open_after(R"("case": "a/step", "hardware": "card", "until": "2026-01-20", "reason": "why")"),
      1U);
  EXPECT_THAT(complaint_of(
                  [&] { open_after(R"("case": "a/step", "until": "2026-01-20", "reason": " ")"); }),
              HasSubstr("takes a reason"));
  EXPECT_THAT(
      complaint_of([&] { open_after(R"("case": "a/step", "until": "today", "reason": "why")"); }),
      HasSubstr("expected a day"));
}

TEST_F(Month, OneEnvironmentInManyFoldersHasOneName) {
  for (std::size_t index = 0; index < runs.size(); ++index) {
    runs[index].measured.stack = "/jobs/" + std::to_string(index) + "/venv";
    runs[index].measured.environment.packages = {{"numpy", "2.3.0"}};
  }
  const Overview& seen = overview();
  EXPECT_EQ(seen.columns.size(), 1U);
  EXPECT_THAT(markdown_report(seen),
              AllOf(HasSubstr("| a/step | torch=none,python=3.11 | step on 2026-01-09 | 1.30x |"),
                    Not(HasSubstr("jobs"))));
}

TEST_F(Month, EachNumberOfThreadsHasItsOwnHistory) {
  for (auto& run : runs) {
    RunResult more = run;
    more.cases = {{measured("b/wide", {1, 1, 1}), Verdict::pass}};
    more.measured.environment[Fact::threads] = "2";
    more.measured.environment[Fact::hardware] = "box-2";
    run.append(more);
  }
  const Overview& seen = overview();
  EXPECT_EQ(seen.columns.at(seen.cases.at("b/wide").begin()->first).hardware, "box-2");
  EXPECT_EQ(seen.cases.at("b/wide").begin()->second.measured.size(), 30U);
  EXPECT_EQ(seen.columns.at(seen.cases.at("a/step").begin()->first).hardware, "box");
}

}  // namespace
}  // namespace perfrepro

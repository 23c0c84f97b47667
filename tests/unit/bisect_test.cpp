#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "support/withheld_values.hpp"
#include "tests/fake_history.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class Bisect : public testing::Test, protected FakeHistory {
 protected:
  /// Releases of torch with their times, where zero stands for one that will not install.
  Bisection search_releases(const std::vector<std::pair<std::string, double>>& history,
                            const Strings& lacking = {}) {
    versions["torch"].clear();
    for (const auto& [release, time] : history) versions["torch"].push_back(release);
    lacking_in_conda = lacking;
    cost = [times = std::map(history.begin(), history.end())](const Configuration& loaded) {
      return times.at(loaded.at("torch"));
    };
    return search();
  }

  /// pkg.p0, pkg.p1 and so on, with 12 releases each.
  void add_packages(int count) {
    for (int number = 0; number < count; ++number)
      versions["pkg.p" + std::to_string(number)] = numbered_versions("pkg", 12);
  }

  [[nodiscard]] double factor(const Configuration& loaded, const std::string& key,
                              const std::string& version, double slowdown) const {
    return has(loaded, key, version) ? slowdown : 1;
  }

  static std::string verdict_of(const Bisection& found) {
    return found.axis + " " + found.last_good + " " + found.first_bad;
  }
};

TEST_F(Bisect, DoesNotBlameASlowdownThatWasFixed) {
  const Bisection found = search_releases({{"2.1.0", 1},
                                           {"2.2.0", 25},
                                           {"2.3.0", 25},
                                           {"2.3.1", 25},
                                           {"2.4.0", 1},
                                           {"2.6.0", 1},
                                           {"2.7.0", 3},
                                           {"2.7.1", 3},
                                           {"2.8.0", 3}});
  EXPECT_EQ(verdict_of(found), "torch 2.6.0 2.7.0");
  EXPECT_THAT(
      found.summary,
      StartsWith(
          "torch 2.7.0 is the first slow release: fake/step is 3.00 times slower than on 2.6.0"));
}

TEST_F(Bisect, TellsByItsSizeWhichOfTwoSlowdownsWasFixed) {
  const Bisection found =
      search_releases({{"2.3.0", 1}, {"2.4.0", 5}, {"2.5.0", 10}, {"2.6.0", 2}});
  EXPECT_EQ(verdict_of(found), "torch 2.4.0 2.5.0");
  EXPECT_THAT(found.pin.value().keys,
              ElementsAre(std::pair<const std::string, std::string>("torch", "2.3.0")));
  kept.clear();
  EXPECT_THAT(search_releases({{"2.3.0", 1}, {"2.4.0", 2}, {"2.5.0", 4}, {"2.6.0", 2}}).summary,
              AllOf(StartsWith("nothing is blamed"), HasSubstr("fixed later")));
}

TEST(BisectionStep, AsksOnlyWhichEndAPointIsNearerTo) {
  EXPECT_EQ(level_from({1.1, 0.7, 1.8}, 2.2, 0.1), Level::same);
  EXPECT_EQ(level_from({1.9, 1.2, 3}, 2.2, 0.1), Level::other);
  EXPECT_EQ(level_from({1.4, 0.8, 2.4}, 2.2, 0.1), Level::unknown);
  EXPECT_EQ(level_from({1.2, 1.19, 1.21}, 2.2, 0.1), Level::other)
      << "a smaller step that is clear";
}

TEST_F(Bisect, FindsOneCommitOfFortyInAFewProcessesThoughTheyDifferWidely) {
  versions["git"] = numbered_versions("git", 41);
  noise = 0.15;
  cost = [&](const auto& loaded) { return factor(loaded, "git", "c23", 2.2); };
  EXPECT_EQ(search().first_bad, "c23");
  std::size_t rounds = 0;
  for (const auto& comparison : kept) rounds += comparison.cases.at(0).base.samples.size();
  EXPECT_LT(rounds, 80U);
}

TEST_F(Bisect, FindsAPatchRelease) {
  EXPECT_EQ(search_releases({{"2.0.0", 1}, {"2.1.0", 1}, {"2.1.1", 2}, {"2.1.2", 2}, {"2.2.0", 2}})
                .first_bad,
            "2.1.1");
}

TEST_F(Bisect, SaysWhatItHasNotRuledOut) {
  const Bisection found =
      search_releases({{"2.0.0", 1}, {"2.1.0", 2}, {"2.2.0", 2}, {"2.2.1", 2}, {"2.3.0", 2}});
  EXPECT_EQ(found.first_bad, "2.1.0");
  EXPECT_THAT(found.not_ruled_out, ElementsAre("2.2.0"));
  EXPECT_THAT(found.notes, Contains(HasSubstr("not ruled out")));
}

TEST_F(Bisect, StepsOverAReleaseThatWillNotInstall) {
  const Bisection found =
      search_releases({{"2.0.0", 1}, {"2.1.0", 1}, {"2.2.0", 0}, {"2.2.1", 0}, {"2.3.0", 2}});
  EXPECT_EQ(found.last_good, "2.1.0");
  EXPECT_THAT(found.untested, ElementsAre("2.2.0", "2.2.1"));
  EXPECT_THAT(found.summary, HasSubstr("of those tested"));
}

TEST_F(Bisect, ClosesAGapWithinAnotherSource) {
  const Bisection found = search_releases(
      {{"2.0.0", 1}, {"2.1.0", 1}, {"2.2.0", 1}, {"2.2.1", 2}, {"2.3.0", 2}}, {"2.2.0", "2.2.1"});
  EXPECT_EQ(verdict_of(found), "torch 2.2.0 2.2.1");
  EXPECT_EQ(found.final_pair->base.stack, "torch=2.2.0,python=3.11,source=pip");
  EXPECT_EQ(found.final_pair->candidate.stack, "torch=2.2.1,python=3.11,source=pip");
}

TEST_F(Bisect, ChecksTheEndsFirst) {
  EXPECT_EQ(search_releases({{"2.0.0", 1}, {"2.1.0", 9}, {"2.2.0", 1}}).first_bad, "");
  EXPECT_EQ(compared.size(), 1U);
}

TEST_F(Bisect, NamesNoReleaseForASlowdownOfSmallSteps) {
  const Bisection found = search_releases(
      {{"2.0.0", 1}, {"2.1.0", 1.07}, {"2.2.0", 1.14}, {"2.3.0", 1.21}, {"2.4.0", 1.28}});
  EXPECT_EQ(found.first_bad, "");
  EXPECT_THAT(found.summary, HasSubstr("small steps"));
}

TEST_F(Bisect, ResumesWithoutMeasuringAgain) {
  add_packages(5);
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.p3", "1.7.0", 2); };
  const Bisection whole = search();
  const Strings all = compared;
  kept.clear();
  interrupt_after = 4;
  EXPECT_THROW(search(), Interrupted);
  interrupt_after = SIZE_MAX;
  EXPECT_EQ(search().summary, whole.summary);
  EXPECT_EQ(compared, Strings(all.begin() + 4, all.end()));
}

TEST_F(Bisect, BeginsAnewIfTheCodeWasEditedDuringTheInterruption) {
  add_packages(5);
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.p3", "1.7.0", 2); };
  interrupt_after = 4;
  EXPECT_THROW(search(), Interrupted);
  interrupt_after = SIZE_MAX;
  own_code = "edited";
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.p1", "1.2.0", 2); };
  EXPECT_EQ(verdict_of(search()), "p1 1.1.0 1.2.0");
}

TEST_F(Bisect, NamesOnePackageOfManyWithItsPin) {
  add_packages(24);
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.p17", "1.5.0", 2); };
  const Bisection found = search();
  EXPECT_EQ(verdict_of(found), "p17 1.4.0 1.5.0");
  EXPECT_EQ(found.comparisons, compared.size());
  EXPECT_THAT(
      describe(found),
      HasSubstr("to undo it: p17==1.4.0\nchecked: BAD is 2.00x the stack /bad,pkg.p17=1.4.0"));
  const Json stored = to_json(found);
  EXPECT_EQ(to_json(read_as<Bisection>(JsonNode::parse(json_line(stored), "stored")))
                .at("findings")
                .at(0)
                .at("first_bad"),
            "1.5.0");
}

TEST_F(Bisect, DoesNotBlameTorchForThePackageThatCameWithIt) {
  versions = {{"torch", {"2.3.0", "2.4.0", "2.5.0"}},
              {"pkg.numpy", {"1.26.4", "2.2.6", "2.3.0", "2.4.0"}}};
  lacking_in_conda.emplace();
  resolve = [](Configuration& loaded, const StringMap& named) {
    if (named.count("pkg.numpy") == 0 && loaded["torch"] == "2.3.0") loaded["pkg.numpy"] = "1.26.4";
  };
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.numpy", "2.3.0", 5); };
  EXPECT_EQ(verdict_of(search()), "numpy 2.2.6 2.3.0");
}

TEST_F(Bisect, TriesWhatWasNeverImportedOnlyIfNothingElseDiffers) {
  add_packages(3);
  never_imported = {"pkg.p0", "pkg.p1", "pkg.p2"};
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.p1", "1.3.0", 2); };
  EXPECT_EQ(verdict_of(search()), "p1 1.2.0 1.3.0");
}

TEST_F(Bisect, NamesAVariable) {
  add_packages(4);
  const Strings modes = {withhold("env.MODE", "old"), withhold("env.MODE", "new")};
  versions["env.MODE"] = modes;
  cost = [&](const auto& loaded) { return factor(loaded, "env.MODE", modes[1], 3); };
  EXPECT_EQ(with_real_values(search().summary),
            "env.MODE=new brings it: fake/step is 3.00 times slower than with env.MODE old");
}

TEST_F(Bisect, SaysWhenTwoChangesEachBringAPart) {
  add_packages(6);
  cost = [&](const auto& loaded) {
    return factor(loaded, "pkg.p1", "1.3.0", 1.5) * factor(loaded, "pkg.p4", "1.9.0", 2);
  };
  EXPECT_EQ(search().summary,
            "2 changes each bring a part of the slowdown of fake/step: p4 1.9.0 (2.00x), p1 1.3.0 "
            "(1.50x)");
}

TEST_F(Bisect, SaysWhenItTakesTwoChangesTogether) {
  add_packages(6);
  cost = [&](const auto& loaded) {
    return has(loaded, "pkg.p1", "1.3.0") ? factor(loaded, "pkg.p4", "1.9.0", 2) : 1;
  };
  EXPECT_THAT(search().summary, StartsWith("it takes p1 1.3.0 and p4 1.9.0 together"));
}

TEST_F(Bisect, BlamesNeitherOfTwoPackagesThatCannotBeInstalledApart) {
  versions = {
      {"pkg.a", {"1.0.0", "2.0.0"}}, {"pkg.b", {"1.0.0", "2.0.0"}}, {"pkg.c", {"1.0.0", "2.0.0"}}};
  cost = [&](const Configuration& loaded) {
    return loaded.at("pkg.a") != loaded.at("pkg.b") ? 0 : factor(loaded, "pkg.b", "2.0.0", 2);
  };
  const Bisection found = search();
  EXPECT_EQ(found.first_bad, "");
  EXPECT_EQ(
      found.summary,
      "nothing is blamed: a 1.0.0 -> 2.0.0 could not be told apart from b 1.0.0 -> 2.0.0 (2.00x)");
}

TEST_F(Bisect, TriesFirstThePackageThatTheProfileShows) {
  add_packages(24);
  cost = [&](const auto& loaded) { return factor(loaded, "pkg.p17", "1.5.0", 2); };
  for (const char* shown : {"pkg.p17", "pkg.p3"}) {
    kept.clear();
    suspects = {{shown, {1, 1}}};
    EXPECT_EQ(verdict_of(search()), "p17 1.4.0 1.5.0") << shown;
    EXPECT_EQ(compared.at(1), "/bad," + std::string(shown) + "=1.0.0");
  }
}

/// `user` 1.6.0 requires `base` 1.6.0 or later, and the older releases an older one.
class BisectTiedPackages : public Bisect {
 protected:
  BisectTiedPackages() {
    for (const char* key : {"pkg.base", "pkg.user"}) versions[key] = numbered_versions("pkg", 12);
    resolve = [this](Configuration& loaded, const StringMap& named) {
      const bool names_user = named.count("pkg.user") > 0;
      if (fit(loaded) || (names_user && named.count("pkg.base") > 0)) return;
      const std::string leader = names_user ? "pkg.user" : "pkg.base";
      loaded[names_user ? "pkg.base" : "pkg.user"] =
          has(loaded, leader, "1.6.0") ? "1.11.0" : "1.5.0";
    };
    cost = [this](const auto& loaded) {
      return fit(loaded) ? factor(loaded, "pkg.user", "1.6.0", 2) : 0;
    };
  }

  [[nodiscard]] bool fit(const Configuration& loaded) const {
    return has(loaded, "pkg.user", "1.6.0") == has(loaded, "pkg.base", "1.6.0");
  }
};

TEST_F(BisectTiedPackages, TheProfileClearsTheOneThatMovedAlong) {
  suspects = {{"pkg.user", {0.9, 0.9}}};
  const Bisection found = search();
  EXPECT_EQ(verdict_of(found), "user 1.5.0 1.6.0");
  EXPECT_THAT(found.findings.at(0).moved_along, ElementsAre(StartsWith("base 1.5.0 -> ")));
  EXPECT_LE(found.comparisons, 14) << join(compared, " ");
}

TEST_F(BisectTiedPackages, NeitherIsBlamedUnlessChangedCodeOfOneAloneLostTheTime) {
  for (const Suspects& shown : {Suspects{}, Suspects{{"pkg.user", {0.9, 0}}},
                                Suspects{{"pkg.user", {0.6, 0.6}}, {"pkg.base", {0.3, 0}}}}) {
    kept.clear();
    suspects = shown;
    const Bisection found = search();
    EXPECT_THAT(found.summary,
                AllOf(StartsWith("nothing is blamed"), HasSubstr("user 1.5.0 -> 1.6.0")));
    EXPECT_LE(found.comparisons, 24) << join(compared, " ");
  }
}

TEST_F(Bisect, NamesAnyOf200CommitsIn14Comparisons) {
  versions["git"] = numbered_versions("git", 200);
  for (int slow = 1; slow < 200; slow += 11) {
    const std::string commit = "c" + std::to_string(slow);
    cost = [&](const Configuration& loaded) {
      return contains(Strings{"c50", "c103", "c150", "c170"}, loaded.at("git"))
                 ? 0
                 : factor(loaded, "git", commit, 2);
    };
    kept.clear();
    const Bisection found = search();
    EXPECT_EQ(found.first_bad, commit);
    EXPECT_LE(found.comparisons, 14) << commit << ": " << join(compared, " ");
    EXPECT_THAT(describe(found), HasSubstr("to undo it: git revert " + commit + "\nchecked"));
  }
}

TEST_F(Bisect, DoesNotBlameACommitWhoseSlowdownWasFixedBeforeAnotherOfItsSize) {
  versions["git"] = numbered_versions("git", 200);
  cost = [&](const Configuration& loaded) {
    return has(loaded, "git", "c170") || (has(loaded, "git", "c60") && !has(loaded, "git", "c130"))
               ? 2
               : 1;
  };
  EXPECT_EQ(search().first_bad, "c170");
}

}  // namespace
}  // namespace perfrepro

#include <nlohmann/json.hpp>

#include "report/reasons.hpp"
#include "studies/bisect.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

/// Releases with known times, where a time of zero stands for one that will not install.
class Bisect : public testing::Test {
 protected:
  Bisection search(const std::vector<std::pair<std::string, double>>& history,
                   Bisection bisection = {}) {
    ReleaseAxis axis{"torch", {}, {}, "conda", {}};
    std::map<std::string, double> times(history.begin(), history.end());
    for (const auto& [release, time] : history) axis.releases.push_back(release);
    axis.installable = axis.releases;
    const auto run_on = [&](const std::string& release) {
      if (times.at(release) == 0) throw CannotMeasure("it will not install");
      RunResult result;
      result.measured.stack = "torch=" + release;
      result.cases.push_back({measured("a/b", Numbers(8, times.at(release)))});
      return result;
    };
    BisectTools tools;
    tools.compare = [&](const auto& base, const auto& candidate, const auto& /*cases*/,
                        const auto& /*is_settled*/) {
      if (base == interrupt_at_) throw Interrupted();
      compared_.push_back(base);
      return compare_saved(run_on(base), run_on(candidate), Metric::wall, 0.1);
    };
    tools.on_progress = [&](const Bisection& so_far) { saved_ = json_line(to_json(so_far)); };
    tools.on_point = [](const BisectPoint& /*point*/) {};
    compared_.clear();
    continue_bisection(bisection, axis, tools);
    put_into_words(bisection);
    return bisection;
  }

  void interrupt_at(const std::string& release) { interrupt_at_ = release; }
  [[nodiscard]] Bisection saved() const { return read_bisection(JsonNode::parse(saved_, "saved")); }
  [[nodiscard]] const Strings& compared() const { return compared_; }

 private:
  std::string interrupt_at_;
  std::string saved_;
  Strings compared_;
};

TEST_F(Bisect, DoesNotBlameASlowdownThatWasMended) {
  const Bisection found = search({{"2.1.0", 1},
                                  {"2.2.0", 25},
                                  {"2.3.0", 25},
                                  {"2.3.1", 25},
                                  {"2.4.0", 1},
                                  {"2.6.0", 1},
                                  {"2.7.0", 3},
                                  {"2.7.1", 3},
                                  {"2.8.0", 3}});
  EXPECT_EQ(found.last_good, "2.6.0");
  EXPECT_EQ(found.first_bad, "2.7.0");
  EXPECT_THAT(
      found.summary,
      StartsWith("torch 2.7.0 is the first slow release: a/b is 3.00 times slower than on 2.6.0"));
}

TEST_F(Bisect, FindsAPatchRelease) {
  const Bisection found =
      search({{"2.0.0", 1}, {"2.1.0", 1}, {"2.1.1", 2}, {"2.1.2", 2}, {"2.2.0", 2}});
  EXPECT_EQ(found.first_bad, "2.1.1");
}

TEST_F(Bisect, SaysWhatItHasNotRuledOut) {
  const Bisection found =
      search({{"2.0.0", 1}, {"2.1.0", 2}, {"2.2.0", 2}, {"2.2.1", 2}, {"2.3.0", 2}});
  EXPECT_EQ(found.first_bad, "2.1.0");
  EXPECT_THAT(found.not_ruled_out, ElementsAre("2.2.0"));
  EXPECT_THAT(found.notes, Contains(HasSubstr("not ruled out")));
}

TEST_F(Bisect, StepsOverAReleaseThatWillNotInstall) {
  const Bisection found =
      search({{"2.0.0", 1}, {"2.1.0", 1}, {"2.2.0", 0}, {"2.2.1", 0}, {"2.3.0", 2}});
  EXPECT_EQ(found.last_good, "2.1.0");
  EXPECT_THAT(found.untested, ElementsAre("2.2.0", "2.2.1"));
  EXPECT_THAT(found.summary, HasSubstr("of those tested"));
}

TEST_F(Bisect, ChecksTheEndsFirst) {
  const Bisection found = search({{"2.0.0", 1}, {"2.1.0", 9}, {"2.2.0", 1}});
  EXPECT_EQ(found.first_bad, "");
  EXPECT_THAT(compared(), ElementsAre("2.0.0"));
}

TEST_F(Bisect, NamesNoReleaseForASlowdownOfSmallSteps) {
  const Bisection found =
      search({{"2.0.0", 1}, {"2.1.0", 1.07}, {"2.2.0", 1.14}, {"2.3.0", 1.21}, {"2.4.0", 1.28}});
  EXPECT_EQ(found.first_bad, "");
  EXPECT_THAT(found.summary, HasSubstr("small steps"));
}

TEST_F(Bisect, ResumesWithoutMeasuringAgain) {
  const std::vector<std::pair<std::string, double>> history = {
      {"2.0.0", 1}, {"2.1.0", 1}, {"2.2.0", 2}, {"2.3.0", 2}};
  interrupt_at("2.1.0");
  EXPECT_THROW(search(history), Interrupted);
  interrupt_at("");
  EXPECT_EQ(search(history, saved()).first_bad, "2.2.0");
  EXPECT_THAT(compared(), ElementsAre("2.1.0", "2.1.0"));  // the point, and the final pair
}

}  // namespace
}  // namespace perfrepro

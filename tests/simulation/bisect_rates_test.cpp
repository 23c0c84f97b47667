#include <gtest/gtest.h>

#include <iostream>

#include "tests/fake_history.hpp"

namespace perfrepro {
namespace {

/// A history of packages, of torch's releases or of commits, drawn from a seed.
class DrawnHistory : public FakeHistory {
 public:
  DrawnHistory(int seed, bool is_slower) {
    random.seed(seed);
    noise = between(0.01, 0.08);
    draw_axes(seed % 3);
    if (is_slower) causes_.push_back(draw_change());
    if (is_slower && chance(0.3)) causes_.push_back(draw_change());
    is_joint_ = causes_.size() > 1 && causes_[0].key != causes_[1].key && chance(0.5);
    for (const auto& [key, all] : versions) {
      for (std::size_t index = 1; index + 1 < all.size(); ++index) {
        if (chance(0.05)) broken_.emplace(key, all[index]);
      }
    }
    if (chance(0.5)) draw_fixed_slowdown();
    cost = [this](const Configuration& loaded) { return cost_of(loaded); };
  }

  /// Whether a cause lies after the finding's good version, and no later than its bad one.
  [[nodiscard]] bool is_guilty(const Finding& finding) const {
    return std::any_of(causes_.begin(), causes_.end(), [&](const Change& cause) {
      return axis_name(cause.key) == finding.axis &&
             has({{cause.key, finding.first_bad}}, cause.key, cause.version) &&
             !has({{cause.key, finding.last_good}}, cause.key, cause.version);
    });
  }

 private:
  struct Change {
    std::string key;
    std::string version;
    double slowdown;
  };

  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  }
  bool chance(double share) { return between(0, 1) < share; }

  void draw_axes(int kind) {
    if (kind == 0) versions["git"] = numbered_versions("git", 10 + random() % 200);
    if (kind == 1) {
      for (std::size_t release = 0, count = 4 + random() % 16; release < count; ++release)
        versions["torch"].push_back("2." + std::to_string(3 + release / 2) + "." +
                                    std::to_string(release % 2));
      lacking_in_conda.emplace();
    }
    for (std::size_t package = kind == 2 ? 2 + random() % 24 : 0; package > 0; --package)
      versions["pkg.p" + std::to_string(package)] = numbered_versions("pkg", 2 + random() % 30);
  }

  Change draw_change() {
    const auto& [key, all] =
        *std::next(versions.begin(), static_cast<std::ptrdiff_t>(random() % versions.size()));
    return {key, all[1 + random() % (all.size() - 1)],
            std::exp(between(std::log(1.3), std::log(6)))};
  }

  /// On a cause's own axis, where it can mislead.
  void draw_fixed_slowdown() {
    Change begins = draw_change();
    if (!causes_.empty()) begins.key = causes_[0].key;
    const Strings& all = versions.at(begins.key);
    if (all.size() < 3) return;
    const std::size_t first = 1 + random() % (all.size() - 2);
    begins.version = all[first];
    const std::size_t end = first + 1 + random() % (all.size() - 1 - first);
    // No timing can see a slowdown end in the very step that brings another.
    const auto is_broken = [&](std::size_t index) {
      return broken_.count({begins.key, all[index]}) > 0;
    };
    std::size_t low = end;
    std::size_t high = end;
    while (is_broken(low - 1)) --low;
    while (is_broken(high)) ++high;
    for (const auto& cause : causes_) {
      if (cause.key == begins.key && contains(Strings(&all[low], &all[high] + 1), cause.version))
        return;
    }
    fixed_ = {begins, all[end]};
  }

  [[nodiscard]] double cost_of(const Configuration& loaded) const {
    if (std::any_of(loaded.begin(), loaded.end(),
                    [&](const auto& value) { return broken_.count(value) > 0; }))
      return 0;
    const auto is_in = [&](const Change& change) {
      return has(loaded, change.key, change.version);
    };
    double time = 1;
    if (!is_joint_ || std::all_of(causes_.begin(), causes_.end(), is_in)) {
      for (const auto& cause : causes_) time *= is_in(cause) ? cause.slowdown : 1;
    }
    if (fixed_ && is_in(fixed_->first) && !has(loaded, fixed_->first.key, fixed_->second))
      time *= fixed_->first.slowdown;
    return time;
  }

  std::vector<Change> causes_;
  bool is_joint_ = false;
  /// With the version that fixes it.
  std::optional<std::pair<Change, std::string>> fixed_;
  std::set<std::pair<std::string, std::string>> broken_;
};

TEST(BisectionRates, BlameAnInnocentInUnderOnePercentOfHistories) {
  constexpr int kHistories = 1050;
  int wrong = 0;
  int named = 0;
  int comparisons = 0;
  for (int seed = 0; seed < kHistories; ++seed) {
    DrawnHistory history(seed, /*is_slower=*/true);
    const Bisection found = history.search();
    const auto is_innocent = [&](const Finding& finding) {
      return finding.is_blamed() && !history.is_guilty(finding);
    };
    const bool is_wrong = std::any_of(found.findings.begin(), found.findings.end(), is_innocent);
    if (is_wrong || found.first_bad.empty())
      std::cout << "seed " << seed << (is_wrong ? ", wrong: " : ": ") << found.summary << '\n';
    wrong += is_wrong ? 1 : 0;
    named += !is_wrong && !found.first_bad.empty() ? 1 : 0;
    comparisons += found.comparisons;
  }
  std::cout << named << " right and " << wrong << " wrong, in " << comparisons << " comparisons\n";
  EXPECT_LT(wrong, kHistories / 100);
  EXPECT_GT(named, kHistories * 9 / 10) << "silence must not pass for being right";
}

TEST(BisectionRates, BlameNothingBetweenEquallyFastEnds) {
  for (int seed = 0; seed < 200; ++seed)
    EXPECT_EQ(DrawnHistory(seed, /*is_slower=*/false).search().first_bad, "") << seed;
}

}  // namespace
}  // namespace perfrepro

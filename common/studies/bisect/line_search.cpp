#include "studies/bisect/line_search.hpp"

#include <cmath>

#include "judge/sequential_test.hpp"

namespace perfrepro {
namespace {

class LineSearch {
 public:
  LineSearch(const Line& line, const Pair& whole, BisectTrials& trials,
             const std::function<void(const BisectPoint&)>& on_point)
      : line_(line),
        whole_(whole),
        trials_(trials),
        on_point_(on_point),
        tolerance_(whole.comparison.tolerance),
        unexplained_(std::log(whole.ratio().low)) {}

  LineResult run() {
    const std::size_t last = line_.stops.size() - 1;
    points_[0] = measured_point(0, whole_, Standing::good);
    points_[last] =
        slow_end_at(line_.axis, line_.stops[last].version, whole_.comparison, whole_.compared);
    search({0, last, whole_});
    // One change that helps does not clear another that harms.
    if (line_.order != StepSearch::Order::undoing) match_falls_to_rises();
    for (const auto& [place, step] : rises_) {
      auto& steps =
          step.has_later_fall && step.is_undone_alone == false ? result_.fixed : result_.steps;
      steps.insert(steps.begin(), step);
    }
    for (const auto& [index, point] : points_) result_.points.push_back(point);
    return result_;
  }

 private:
  struct Part {
    std::size_t first = 0;
    std::size_t last = 0;
    Pair ends;
  };

  /// The search for the last step of a part. Its indexes count from the part's first stop.
  struct Descent {
    const Part& part;
    StepSearch search;
    /// Each against the part's slow end.
    std::map<std::size_t, Pair> probes = {};

    [[nodiscard]] const Point& point(std::size_t index) const {
      return index == part.last - part.first ? part.ends.bad : probes.at(index).good;
    }
    /// The logarithm of the slow end's figure over that of this point.
    [[nodiscard]] double drop(std::size_t index) const {
      return probes.count(index) > 0 ? std::log(probes.at(index).ratio().estimate) : 0;
    }
  };

  [[nodiscard]] BisectPoint measured_point(std::size_t index, const Pair& pair,
                                           Standing standing) const {
    return point_at(line_.axis, line_.stops[index].version, pair.comparison, pair.compared,
                    standing);
  }

  void probe(Descent& descent, std::size_t index) {
    const std::size_t place = descent.part.first + index;
    const Line::Stop& stop = line_.stops[place];
    const auto level_of = [&](const ComparedCase& compared) {
      const bool has_enough = compared.ratio && compared.base.samples.size() >= kFewestForSame;
      return has_enough
                 ? level_from(*compared.ratio, descent.part.ends.ratio().estimate, tolerance_)
                 : Level::unknown;
    };
    const Attempt attempt = !stop.unavailable.empty()
                                ? Attempt{{}, stop.unavailable}
                                : trials_.compare(stop.wanted, Wanted::again(descent.part.ends.bad),
                                                  [&](const auto& compared) {
                                                    return level_of(compared) != Level::unknown;
                                                  });
    const Level level = attempt.pair ? level_of(attempt.pair->compared) : Level::unknown;
    descent.search.note(index, level);
    BisectPoint point{stop.version, Standing::untested, attempt.reason};
    point.axis = line_.axis;
    if (attempt.pair) {
      descent.probes.emplace(index, *attempt.pair);
      const bool is_faster = level == Level::other && descent.drop(index) > 0;
      point = measured_point(place, *attempt.pair,
                             level == Level::unknown ? Standing::untested
                             : is_faster             ? Standing::good
                                                     : Standing::slow);
    }
    on_point_(points_[place] = point);
  }

  std::optional<bool> try_without_the_step(const Descent& descent) {
    const std::size_t after = descent.search.after();
    if (!line_.without || after != descent.search.before() + 1 ||
        descent.drop(after - 1) < descent.drop(after))
      return std::nullopt;
    // On the end of the whole line, since a slowdown that is still there in a part may be fixed
    // later.
    const Point& slow = whole_.bad;
    const auto pair =
        trials_
            .compare(line_.without(slow, line_.stops[descent.part.first + after].version),
                     Wanted::again(slow), has_verdict)
            .pair;
    if (!pair || !has_verdict(pair->compared)) return std::nullopt;
    return pair->is_slower();
  }

  /// Halving may end at a slowdown that was fixed, if the one that came later is just as large. So
  /// unless undoing the step proves it, points after it are spot-checked.
  std::optional<bool> descend(Descent& descent) {
    // With the ends, the final pair and the pin, that is six more comparisons than halving takes.
    constexpr int kSpare = 3;
    constexpr int kInDoubt = 12;
    const std::size_t between = descent.part.last - descent.part.first - 1;
    const int most = trials_.count() + static_cast<int>(halvings_of(between)) + kSpare;
    for (;;) {
      while (const auto index = descent.search.next()) probe(descent, *index);
      const std::size_t before = descent.search.before();
      const std::optional<bool> is_undone = try_without_the_step(descent);
      if (is_undone == true) return is_undone;
      for (int checks = is_undone == false && falls_.empty() ? kInDoubt : most - trials_.count();
           checks > 0 && descent.search.before() == before; --checks) {
        if (const auto index = descent.search.next_spot_check()) probe(descent, *index);
      }
      if (descent.search.before() == before) return is_undone;
    }
  }

  [[nodiscard]] Step step_of(const Descent& descent, const Pair& pair) const {
    Step step{pair};
    for (std::size_t index = descent.search.before() + 1;
         descent.part.first + index < descent.part.last; ++index) {
      if (descent.search.is_same(index)) continue;
      (index < descent.search.after() ? step.untested : step.not_ruled_out)
          .push_back(line_.stops[descent.part.first + index].version);
    }
    return step;
  }

  std::optional<Pair> compare_points(const Point& good, const Point& bad) {
    return trials_.compare(Wanted::again(good), Wanted::again(bad)).pair;
  }

  /// A later fall may have taken a rise back. If one rise before it has its size, that one is
  /// cleared. Otherwise those that it may belong to are in doubt.
  void match_falls_to_rises() {
    for (const auto& [place, fall] : falls_) {
      std::vector<std::size_t> earlier;
      std::vector<std::size_t> alike;
      bool is_settled = false;
      for (auto& [own, rise] : rises_) {
        if (own > place) continue;
        rise.has_later_fall = true;
        earlier.push_back(own);
        if (!rise.is_undone_alone && cancel_out(rise.pair.ratio(), fall, tolerance_))
          alike.push_back(own);
        is_settled = is_settled || rise.is_undone_alone == false;
      }
      if (is_settled) continue;
      if (alike.size() == 1) {
        result_.fixed.push_back(rises_.extract(alike[0]).mapped());
      } else if (earlier.size() > 1) {
        for (const std::size_t own : alike.empty() ? earlier : alike)
          rises_.at(own).may_be_fixed = rises_.at(own).is_undone_alone != true;
      }
    }
  }

  void search_if_slower(std::size_t first, std::size_t last, const Point& good, const Point& bad) {
    constexpr int kMostUnconfirmed = 2;
    const double smallest =
        std::max(std::log1p(tolerance_), step_margin(whole_.ratio().estimate, tolerance_));
    if (first == last || unconfirmed_ >= kMostUnconfirmed ||
        (unexplained_ < smallest && !rises_.empty()))
      return;
    if (const auto ends = compare_points(good, bad); ends && ends->is_slower())
      search({first, last, *ends});
  }

  void search(const Part& part) {
    std::vector<int> series;
    for (std::size_t index = part.first; index <= part.last; ++index)
      series.push_back(line_.stops[index].series);
    Descent descent{part, {series, line_.order}, {{0, part.ends}}};
    const std::optional<bool> is_undone = descend(descent);
    const std::size_t before = descent.search.before();
    const std::size_t after = descent.search.after();
    const auto pair = compare_points(descent.point(before), descent.point(after));
    const bool is_step = pair && is_change(pair->compared.verdict);
    if (is_step) unexplained_ -= std::log(pair->ratio().estimate);
    if (pair && pair->is_slower()) {
      Step& step = rises_.emplace(part.first + after, step_of(descent, *pair)).first->second;
      step.is_undone_alone = is_undone;
      if (is_undone == true) step.not_ruled_out.clear();
    } else if (pair && pair->compared.verdict == Verdict::faster) {
      falls_.emplace(part.first + after, pair->ratio());
    } else {
      ++unconfirmed_;
      result_.unconfirmed = pair;
      result_.unconfirmed_versions = {line_.stops[part.first + before].version,
                                      line_.stops[part.first + after].version};
    }
    const auto search_later = [&] {
      search_if_slower(part.first + after, part.last, descent.point(after), part.ends.bad);
    };
    if (!is_step) search_later();
    search_if_slower(part.first, part.first + before, part.ends.good, descent.point(before));
    // A smaller step may have passed for the level of the slow end.
    if (is_step) search_later();
  }

  const Line& line_;
  const Pair& whole_;
  BisectTrials& trials_;
  const std::function<void(const BisectPoint&)>& on_point_;
  double tolerance_;
  /// The logarithm of the least slowdown that the steps so far leave unexplained.
  double unexplained_;
  /// By the index of the stop that brings each.
  std::map<std::size_t, Step> rises_;
  std::map<std::size_t, Interval> falls_;
  int unconfirmed_ = 0;
  std::map<std::size_t, BisectPoint> points_;
  LineResult result_;
};

}  // namespace

BisectPoint point_at(const std::string& axis, const std::string& version, const Comparison& pair,
                     const ComparedCase& compared, Standing standing) {
  return {version,
          standing,
          standing == Standing::untested ? "undecided within the budget" : "",
          compared.base.figure(pair.metric, compared.statistic),
          compared.ratio,
          pair.base.environment.headline(),
          axis,
          pair.base.stack,
          pair.candidate.stack};
}

BisectPoint slow_end_at(const std::string& axis, const std::string& version, const Comparison& pair,
                        const ComparedCase& compared) {
  return {version, Standing::slow,
          "",      compared.candidate.figure(pair.metric, compared.statistic),
          {},      pair.candidate.environment.headline(),
          axis,    pair.candidate.stack};
}

LineResult search_line(const Line& line, const Pair& whole, BisectTrials& trials,
                       const std::function<void(const BisectPoint&)>& on_point) {
  return LineSearch(line, whole, trials, on_point).run();
}

}  // namespace perfrepro

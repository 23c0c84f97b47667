#include "studies/bisect.hpp"

#include "judge/intervals.hpp"
#include "judge/release_search.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

const ComparedCase* most_slowed(const Comparison& comparison) {
  return most_changed(comparison, Verdict::slower);
}

class Bisector {
 public:
  Bisector(Bisection& bisection, const ReleaseAxis& axis, const BisectTools& tools)
      : bisection_(bisection), axis_(axis), tools_(tools) {}

  void run() {
    bisection_.axis = axis_.key;
    if (!bisection_.ends)
      bisection_.ends = compare(axis_.releases.front(), axis_.releases.back(), {});
    const ComparedCase* followed = most_slowed(*bisection_.ends);
    if (followed == nullptr) return;
    tools_.on_progress(bisection_);
    bisection_.case_name = followed->name();
    whole_ratio_ = followed->ratio->estimate;
    const Metric metric = bisection_.ends->metric;
    note({axis_.releases.front(), Standing::good, "",
          followed->base.figure(metric, followed->statistic), followed->ratio,
          bisection_.ends->base.environment.headline()});
    note({axis_.releases.back(),
          Standing::slow,
          "",
          followed->candidate.figure(metric, followed->statistic),
          {},
          bisection_.ends->candidate.environment.headline()});

    const Boundary boundary =
        find_last_slowdown(axis_.releases, [&](const auto& release) { return probe(release); });
    bisection_.untested = boundary.untested;
    bisection_.not_ruled_out = boundary.not_ruled_out;
    confirm(boundary);
  }

 private:
  [[nodiscard]] Comparison compare(
      const std::string& base, const std::string& candidate, const Strings& cases,
      const std::function<bool(const ComparedCase&)>& is_settled = {}) const {
    Comparison comparison = tools_.compare(base, candidate, cases, is_settled);
    if (comparison.provenance.interrupted) throw Interrupted();
    return comparison;
  }

  void note(const BisectPoint& point) {
    auto& points = bisection_.points;
    points.erase(std::remove_if(points.begin(), points.end(),
                                [&](const auto& other) { return other.version == point.version; }),
                 points.end());
    points.push_back(point);
    std::sort(points.begin(), points.end(), [](const auto& left, const auto& right) {
      return Version(left.version) < Version(right.version);
    });
    tools_.on_point(point);
    tools_.on_progress(bisection_);
  }

  Standing probe(const std::string& release) {
    // A release that failed before is tried again: the interruption may have been the cause.
    for (const auto& point : bisection_.points) {
      if (point.version != release || point.standing == Standing::untested) continue;
      tools_.on_point(point);
      return point.standing;
    }
    const BisectPoint point = measure_point(release);
    note(point);
    return point.standing;
  }

  [[nodiscard]] Standing standing_of(const ComparedCase& compared) const {
    const bool has_enough = compared.ratio && compared.base.samples.size() >= kFewestForSame;
    return has_enough ? standing_from(*compared.ratio, whole_ratio_) : Standing::untested;
  }

  [[nodiscard]] BisectPoint measure_point(const std::string& release) const {
    BisectPoint point{release};
    if (!contains(axis_.installable, release)) {
      point.reason = "not to be had from " + axis_.source;
      return point;
    }
    try {
      const Comparison comparison = compare(release, axis_.releases.back(), {bisection_.case_name},
                                            [&](const auto& compared) {
                                              return compared.name() != bisection_.case_name ||
                                                     standing_of(compared) != Standing::untested;
                                            });
      const ComparedCase& compared = comparison.cases.at(0);
      point = {release,
               standing_of(compared),
               "",
               compared.base.figure(comparison.metric, compared.statistic),
               compared.ratio,
               comparison.base.environment.headline()};
      if (point.standing == Standing::untested) {
        point.reason = compared.ratio ? "undecided within the budget" : compared.reason;
      }
    } catch (const std::runtime_error& error) {
      point.reason = error.what();
    }
    return point;
  }

  void confirm(const Boundary& boundary) {
    const bool is_the_ends =
        boundary.last_good == axis_.releases.front() && boundary.first_bad == axis_.releases.back();
    bisection_.final_pair =
        is_the_ends ? *bisection_.ends
                    : compare(boundary.last_good, boundary.first_bad, {bisection_.case_name});
    bisection_.final_releases = {boundary.last_good, boundary.first_bad};
    if (most_slowed(*bisection_.final_pair) == nullptr) return;
    bisection_.last_good = boundary.last_good;
    bisection_.first_bad = boundary.first_bad;
  }

  Bisection& bisection_;
  const ReleaseAxis& axis_;
  const BisectTools& tools_;
  double whole_ratio_ = 1;
};

}  // namespace

void continue_bisection(Bisection& bisection, const ReleaseAxis& axis, const BisectTools& tools) {
  Bisector(bisection, axis, tools).run();
}

}  // namespace perfrepro

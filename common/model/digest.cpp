#include "model/digest.hpp"

#include <mutex>
#include <set>
#include <tuple>

namespace perfrepro {
namespace {

std::shared_ptr<const Environment> shared_inventory(const Environment& loaded) {
  using Inventory = std::shared_ptr<const Environment>;
  struct ByContent {
    bool operator()(const Inventory& one, const Inventory& other) const {
      return std::tie(one->packages, one->imported) < std::tie(other->packages, other->imported);
    }
  };
  static std::mutex guard;
  static std::set<Inventory, ByContent> known;
  const std::lock_guard lock(guard);
  return *known
              .insert(std::make_shared<const Environment>(
                  Environment{{}, {}, {}, loaded.packages, loaded.imported}))
              .first;
}

SideDigest empty_digest(const Provenance& provenance, const MeasuredStack& measured,
                        const StringMap& workload_files) {
  const Environment& loaded = measured.environment;
  return {provenance,
          {measured.stack, {loaded.facts, loaded.settings, {}}},
          shared_inventory(loaded),
          workload_files};
}

/// Null if it lacks the figure.
CaseDigest* add_figures(SideDigest& side, const Measurement& measurement, Metric metric) {
  Numbers typical = measurement.values(metric);
  if (measurement.fault || typical.empty()) return nullptr;
  side.cases.push_back(
      {measurement.name, std::move(typical),
       measurement.has_means() ? measurement.values(metric, Statistic::over_calls) : Numbers{},
       measurement.phases(), measurement.notes.is_command});
  return &side.cases.back();
}

}  // namespace

Environment SideDigest::environment() const {
  return {measured.environment.facts,
          measured.environment.settings,
          {},
          inventory->packages,
          inventory->imported};
}

std::string SideDigest::commit() const {
  const std::string revision = lookup(measured.environment.facts, "git");
  return revision.empty() ? provenance.commit : revision;
}

bool SideDigest::is_dirty() const {
  return provenance.is_dirty && measured.environment.facts.count("git") == 0;
}

std::vector<SideDigest> digests_of(const RunResult& result, Metric metric) {
  std::vector<SideDigest> sides = {
      empty_digest(result.provenance, result.measured, result.workload_files)};
  sides[0].cases.reserve(result.cases.size());
  for (const auto& judged : result.cases) {
    CaseDigest* figures = add_figures(sides[0], judged.measurement, metric);
    if (figures == nullptr) continue;
    figures->verdict = judged.verdict;
    for (const auto& held : judged.limits) {
      if (held.metric == metric && held.relative_to.empty() && !figures->limit)
        figures->limit = held.limit;
    }
  }
  return sides;
}

std::vector<SideDigest> digests_of(const Comparison& comparison, Metric metric) {
  std::vector<SideDigest> sides = {
      empty_digest(comparison.provenance, comparison.base, comparison.files_of_base()),
      empty_digest(comparison.provenance, comparison.candidate, comparison.workload_files)};
  for (const auto& compared : comparison.cases) {
    if (!compared.ratio || !comparison.side_by_side) continue;
    add_figures(sides[0], compared.base, metric);
    add_figures(sides[1], compared.candidate, metric);
  }
  return sides;
}

}  // namespace perfrepro

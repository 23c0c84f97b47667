#include "cli/repro_from_finding.hpp"

#include <fmt/format.h>

#include "judge/recording.hpp"
#include "model/files/result_file.hpp"
#include "model/files/sweep_json.hpp"
#include "model/files/threshold_store.hpp"
#include "report/sweep_reports.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {

ReproFromFinding::ReproFromFinding(const fs::path& result, const std::string& finding_name,
                                   std::string name)
    : name_(std::move(name)),
      sweep_(read_as<Sweep>(
          load_result_file(fs::is_directory(result) ? result / kSweepFile : result))) {
  if (sweep_.findings.empty()) throw BadInput(result.string() + " holds no finding");
  Strings names = mapped(sweep_.findings, [](const auto& finding) { return finding.name; });
  const auto named =
      std::find(names.begin(), names.end(), finding_name.empty() ? name_ : finding_name);
  if (named == names.end() && !finding_name.empty())
    throw BadInput(unknown_name("finding", finding_name, names));
  finding_ = sweep_.findings[named == names.end() ? 0 : named - names.begin()];
}

StringMap ReproFromFinding::files() const {
  const Environment& loaded = sweep_.base.environment;
  const int threads = std::max(1, std::atoi(loaded.fact(Fact::threads).c_str()));
  const std::string declaration = fmt::format(
      "perfrepro_add_repro({0} SOURCES {3} LABELS finding DEVICE {1}\n"
      "                    SUMMARY \"{2}, as a sweep found it\")\n",
      name_, loaded.on_gpu() ? "cuda" : fmt::format("cpu THREADS {}", threads),
      replace_all(slugify(finding_.name), "-", "_"), kSnippetOfRepro);
  return {{kSnippetOfRepro, finding_.snippet.code},
          {"README.md", repro_readme(sweep_, finding_, name_)},
          {"CMakeLists.txt", declaration}};
}

std::string ReproFromFinding::store_limit(const fs::path& thresholds,
                                          const std::string& path) const {
  if (finding_.worst.verdict != SweepVerdict::slower) return {};
  Measurement measurement{name_ + "/op"};
  measurement.check = Check{};
  for (const double ms : finding_.snippet_base_ms)
    measurement.samples.emplace_back().figures[Metric::wall] = ms;
  RunResult on_base = unjudged_run(sweep_.base, {measurement});
  on_base.provenance = sweep_.provenance;
  on_base.measured.environment[Fact::hardware] = slugify(finding_.hardware);
  if (!path.empty()) on_base.workload_files[name_] = path;
  const fs::path file = ThresholdStore({thresholds}).hardware_file(on_base.measured.environment);
  RecordRequest request;
  request.folder = fs::weakly_canonical(fs::absolute(thresholds));
  LimitChange change;
  update_thresholds(file, on_base, [&](Thresholds& own) {
    change = record_limits(own, on_base, {measurement.name}, request).at(0);
    return change.is_recorded();
  });
  if (!change.is_recorded())
    return "its snippet was not timed, so it has no limit: `record` one on the base stack\n";
  const bool is_loose = change.limit.catches() >= finding_.worst.ratio.value().estimate;
  return fmt::format("stored its limit, {}, in {}\n{}", format_milliseconds(change.limit.limit),
                     file.string(),
                     is_loose ? "this slowdown is within a limit's margin, so only `compare` with "
                                "the base stack will catch it\n"
                              : "");
}

}  // namespace perfrepro

#include "model/result.hpp"

#include <cmath>

#include "support/units.hpp"

namespace perfrepro {
namespace {

StringMap thread_facts(const Environment& loaded) {
  if (loaded.on_gpu() || loaded.fact(Fact::threads).empty()) return {};
  return {{name_of(Fact::threads), loaded.fact(Fact::threads)},
          {name_of(Fact::hardware), loaded.fact(Fact::hardware)}};
}

}  // namespace

std::string Provenance::commit_in_brief() const {
  constexpr std::size_t kShownDigits = 10;
  return commit.substr(0, kShownDigits) + (is_dirty ? " (dirty)" : "");
}

StringMap Comparison::files_of_base() const {
  StringMap files = workload_files;
  if (workloads) files[workload_of(workloads->first.name)] = workloads->first.path;
  return files;
}

std::string LimitResult::format(double value) const {
  return relative_to.empty() ? format_figure(metric, value) : format_number(value) + "x";
}

std::vector<Measurement> RunResult::measurements() const {
  return mapped(cases, [](const auto& judged) { return judged.measurement; });
}

void RunResult::append(const RunResult& more) {
  provenance.interrupted = provenance.interrupted || more.provenance.interrupted;
  measured.stack = more.measured.stack;
  const Environment& added = more.measured.environment;
  const StringMap first = thread_facts(measured.environment);
  measured.environment.merge(added);
  for (const auto& [key, value] : first) measured.environment.facts[key] = value;
  // The digest is of one workload.
  if (!cases.empty() && !more.cases.empty()) measured.environment.facts.erase(name_of(Fact::code));
  for (RunCase judged : more.cases) {
    if (judged.own_facts.empty()) judged.own_facts = thread_facts(added);
    if (judged.own_facts == thread_facts(measured.environment)) judged.own_facts.clear();
    cases.push_back(std::move(judged));
  }
  for (const auto& note : more.notes) add_once(notes, note);
  workload_files.insert(more.workload_files.begin(), more.workload_files.end());
  if (!peaks && thread_facts(added) == thread_facts(measured.environment)) peaks = more.peaks;
  for (const auto& name : more.with_unapplied_limits) add_once(with_unapplied_limits, name);
}

std::vector<RunResult> RunResult::split_by_threads() const {
  std::map<StringMap, std::vector<RunCase>> groups = {{StringMap{}, std::vector<RunCase>{}}};
  for (const auto& judged : cases) groups[judged.own_facts].emplace_back(judged).own_facts.clear();
  std::vector<RunResult> parts;
  for (auto& [facts, own_cases] : groups) {
    parts.push_back({provenance, measured, std::move(own_cases), notes, summary, workload_files,
                     facts.empty() ? peaks : std::nullopt, with_unapplied_limits});
    for (const auto& [key, value] : facts) parts.back().measured.environment.facts[key] = value;
  }
  return parts;
}

RunResult unjudged_run(const MeasuredStack& stack, const std::vector<Measurement>& measurements) {
  RunResult result;
  result.measured = stack;
  for (const auto& measurement : measurements) {
    const Fault outcome = measurement.fault.value_or(Fault{Verdict::unchecked, ""});
    result.cases.push_back({measurement, outcome.verdict, outcome.reason});
  }
  return result;
}

std::string case_argument(const StringMap& workload_files, const std::string& case_name) {
  const std::string path = lookup(workload_files, workload_of(case_name));
  return path.empty() ? case_name : path + case_name.substr(workload_of(case_name).size());
}

std::optional<JobNotes> job_notes_of(const ComparedCase& compared) {
  const auto& own = compared.candidate.notes.job;
  return own && own->is_projected ? own : compared.base.notes.job;
}

bool is_only_detail(const ComparedCase& compared, const std::vector<ComparedCase>& cases) {
  const CaseNotes& own = compared.base.notes;
  return any_of(cases, [&](const ComparedCase& other) {
    const CaseNotes& notes = other.base.notes;
    return other.verdict == Verdict::slower && !own.is_timer &&
           ((notes.job && !own.job) || (notes.is_timer && compared.verdict != Verdict::slower));
  });
}

const ComparedCase* find_case(const Comparison& comparison, const std::string& name) {
  for (const auto& compared : comparison.cases) {
    if (compared.name() == name) return &compared;
  }
  return nullptr;
}

bool torch_differs(const Comparison& comparison) {
  const Environment& base = comparison.base.environment;
  const Environment& candidate = comparison.candidate.environment;
  const auto is_under_torch = [](const EnvironmentDifference& difference) {
    const std::string package = difference.package();
    return starts_with(package, "nvidia-") || ends_with(package, "triton") ||
           contains(split("torch cuda cudnn blas onednn openmp allocator threads", ' '),
                    difference.key);
  };
  const auto differences = differences_between(base, candidate, {});
  return !candidate.fact(Fact::torch).empty() &&
         (base.settings != candidate.settings || any_of(differences, is_under_torch));
}

const ComparedCase* most_changed(const Comparison& comparison, Verdict verdict) {
  const auto rank = [&](const ComparedCase& compared) {
    // A step that shows half of its job's change is quicker to follow, and has ops.
    const double ratio = std::pow(compared.ratio->estimate, compared.base.notes.job ? 0.5 : 1);
    return std::pair(compared.base.extent(), verdict == Verdict::slower ? ratio : 1 / ratio);
  };
  const ComparedCase* most = nullptr;
  for (const auto& compared : comparison.cases) {
    if (compared.verdict != verdict || !compared.ratio) continue;
    if (most == nullptr || rank(*most) < rank(compared)) most = &compared;
  }
  return most;
}

}  // namespace perfrepro

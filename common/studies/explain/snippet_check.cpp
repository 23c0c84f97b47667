#include "studies/explain/snippet_check.hpp"

#include <fmt/format.h>

#include "measure/loop.hpp"
#include "ops/profile/snippet.hpp"
#include "studies/explain/cures.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// It makes the settings that all sides share. Those that tell the sides apart it only names.
SnippetSetting setting_for(const Explanation& explanation, const std::vector<Side>& sides,
                           const StringMap& of_case) {
  const Environment& loaded = explanation.subject().environment;
  SnippetSetting setting{loaded.fact(Fact::device),
                         loaded.fact(Fact::threads),
                         of_case,
                         {explanation.ops.front().title()}};
  for (const auto& side : sides) {
    for (const auto& own : side.subject.stack.settings()) {
      if (sides.front().subject.stack.value(own.first) ==
          sides.back().subject.stack.value(own.first)) {
        setting.settings[own.first] = own.second;
      } else {
        setting.settings.erase(own.first);
        setting.remarks.push_back((&side == &sides.back() ? "Slow with: " : "Fast with: ") +
                                  python_for(own));
      }
    }
  }
  return setting;
}

std::string time_alone(const Side& side, const CompareOptions& options) {
  Measurer measurer(side, options.measure);
  const Round only =
      round_for({measurer.measurements().at(0).name}, options.metric, options.measure.effort);
  Progress progress;
  measure(
      {&measurer}, options.measure,
      [&](const auto& so_far) { return so_far.rounds == 0 ? std::optional(only) : std::nullopt; },
      progress);
  const Measurement& measured = measurer.measurements().at(0);
  if (measured.fault) return "it could not be run: " + first_line(measured.fault->reason);
  return "alone it takes " + format_milliseconds(measured.figure(options.metric).value_or(0));
}

void confirm(Snippet& snippet, const Comparison& comparison) {
  const ComparedCase& compared = comparison.cases.at(0);
  snippet.confirmed = compared.verdict == Verdict::slower;
  if (!compared.ratio) {
    const auto worst = worst_fault(compared.base, compared.candidate);
    snippet.outcome = "it could not be run: " +
                      (worst ? first_line(worst->fault.reason) : "it gave no usable figure");
    return;
  }
  snippet.outcome =
      fmt::format("alone it {}: {} on the base and {} on the candidate, {} ({} to {})",
                  snippet.confirmed ? "shows the slowdown" : "was not shown to be slower",
                  format_milliseconds(*compared.base.figure(comparison.metric)),
                  format_milliseconds(*compared.candidate.figure(comparison.metric)),
                  format_ratio(compared.ratio->estimate), format_ratio(compared.ratio->low),
                  format_ratio(compared.ratio->high));
  if (compared.verdict == Verdict::inconclusive)
    snippet.outcome +=
        "; the budget ended after " + counted(compared.base.samples.size(), "process") + " a side";
}

}  // namespace

void add_snippet(Explanation& explanation, const std::vector<Side>& sides,
                 const CompareOptions& options, const PrepareOnStacks& prepare,
                 const ProfiledOp& op, const StringMap& of_case) {
  const auto code = write_snippet(op, setting_for(explanation, sides, of_case));
  if (!code) {
    explanation.notes.push_back(fmt::format(
        "there is no snippet, because {} is no single op that can be called by itself", op.name));
    return;
  }
  Snippet& snippet = explanation.snippet.emplace(Snippet{*code, false, "it was not run"});
  progress("running the snippet");
  const TemporaryFolder scratch;
  Workload workload;
  workload.declaration.name = "snippet";
  workload.declaration.sources = {scratch.path() / "snippet.py"};
  write_file_atomically(workload.declaration.sources[0], *code);
  const std::vector<Side> alone = prepare(workload);
  if (alone.size() == 1) {
    snippet.outcome = time_alone(alone[0], options);
    return;
  }
  const Comparison comparison = compare_side_by_side(alone[0], alone[1], options);
  if (comparison.provenance.interrupted) throw Interrupted();
  confirm(snippet, comparison);
}

}  // namespace perfrepro

#include "studies/explain/snippet_check.hpp"

#include <fmt/format.h>

#include "measure/loop.hpp"
#include "ops/profile/snippet.hpp"
#include "studies/explain/profiles.hpp"
#include "studies/explain/trials.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

bool is_shared(const std::string& key, const std::vector<Side>& sides) {
  return sides.front().subject.stack.value(key) == sides.back().subject.stack.value(key);
}

/// It makes the settings that all sides share. Those that tell the sides apart it only names.
SnippetSetting setting_for(const Explanation& explanation, const std::vector<Side>& sides,
                           const StringMap& of_case) {
  const Environment& loaded = explanation.subject().environment;
  SnippetSetting setting{
      {loaded.fact(Fact::device), loaded.fact(Fact::threads), {explanation.ops.front().title()}},
      of_case};
  for (const auto& side : sides) {
    for (const auto& [key, value] : side.subject.stack.settings()) {
      setting.settings[key] = value;
      if (!is_shared(key, sides)) setting.settings.erase(key);
    }
  }
  setting.program.remarks += remarks_on_settings(sides);
  return setting;
}

Measurement time_alone(const Side& side, const CompareOptions& options) {
  Measurer measurer(side, options.measure);
  const Round only =
      round_for({measurer.measurements().at(0).name}, options.metric, options.measure.effort);
  Progress progress;
  measure(
      {&measurer}, options.measure,
      [&](const auto& so_far) { return so_far.rounds == 0 ? std::optional(only) : std::nullopt; },
      progress);
  return measurer.measurements().at(0);
}

void confirm(Snippet& snippet, const Measurement& alone, Metric metric, double in_workload_ms) {
  const double ms = alone.figure(metric).value_or(0);
  snippet.confirmed = !alone.fault && ms >= in_workload_ms / 2;
  snippet.outcome = alone.fault
                        ? "it could not be run: " + gist_of(alone.fault->reason)
                        : fmt::format("alone it takes {}, and in the workload {}",
                                      format_milliseconds(ms), format_milliseconds(in_workload_ms));
}

void confirm(Snippet& snippet, const Comparison& comparison) {
  const ComparedCase& compared = comparison.cases.at(0);
  snippet.confirmed = compared.verdict == Verdict::slower;
  if (!compared.ratio) {
    const auto worst = worst_fault(compared.base, compared.candidate);
    snippet.outcome = "it could not be run: " +
                      (worst ? gist_of(worst->fault.reason) : "it gave no usable figure");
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

class SnippetChecker {
 public:
  SnippetChecker(Explanation& explanation, const SnippetJob& job, ProfiledOp op)
      : explanation_(explanation),
        job_(job),
        op_(std::move(op)),
        setting_(setting_for(explanation, job.sides, job.of_case)) {}

  void run() {
    if (job_.runs_python && may_take_indices(op_))
      setting_.patterns = telling_patterns(
          op_, calls_with_indices(job_.sides.back(), explanation_.case_name, job_.options.measure));
    const auto code = write_snippet(op_, setting_);
    if (!code) return give_up(op_.name + " is no single op that can be called by itself");
    show_status("running the snippet");
    Snippet snippet{*code};
    const std::vector<Side> alone = prepared("snippet", *code);
    if (alone.size() == 1) {
      confirm(snippet, time_alone(alone[0], job_.options), job_.options.metric, op_.call_ms);
    } else {
      confirm(snippet, compared_to_the_end(alone, job_.options));
    }
    if (!snippet.confirmed)
      return give_up("the op with made-up values does not show it: " + snippet.outcome);
    explanation_.snippet = snippet;
    if (!setting_.patterns.empty()) examine_indices(alone.back());
  }

 private:
  void give_up(const std::string& reason) {
    explanation_.notes.push_back("there is no snippet, because " + reason);
  }

  [[nodiscard]] std::vector<Side> prepared(const std::string& name, const std::string& code) const {
    Workload workload;
    workload.declaration.name = name;
    workload.declaration.sources = {scratch_.path() / (name + ".py")};
    write_file_atomically(workload.declaration.sources[0], code);
    return job_.prepare(workload);
  }

  /// The pattern is blamed only if the same op is quicker without it.
  void examine_indices(const Side& snippet) {
    SnippetSetting plain = setting_;
    plain.patterns.clear();
    show_status("running the snippet with random indices");
    const TriedCure random = try_other_snippet(
        snippet, prepared("random", write_snippet(op_, plain).value()).back(), job_.options);
    if (random.verdict != Verdict::faster) return;
    Strings& diagnoses = explanation_.ops.front().diagnoses;
    diagnoses.insert(
        diagnoses.begin(),
        fmt::format("the values matter: {}, and with random ones it is {} faster",
                    setting_.patterns[0].text(), format_excess(random.ratio.value().estimate)));
    const auto selecting = as_index_select(op_);
    if (!selecting) return;
    show_status("trying index_select");
    TriedCure tried = try_other_snippet(
        snippet, prepared("index_select", write_snippet(selecting->first, setting_).value()).back(),
        job_.options);
    tried.python = selecting->second;
    if (tried.verdict == Verdict::faster)
      tried.effect =
          "it takes no negative indices, and on a GPU it adds gradients in no fixed order";
    explanation_.add(tried);
  }

  Explanation& explanation_;
  const SnippetJob& job_;
  ProfiledOp op_;
  SnippetSetting setting_;
  TemporaryFolder scratch_;
};

}  // namespace

Strings remarks_on_settings(const std::vector<Side>& sides) {
  Strings remarks;
  for (const auto& side : sides) {
    for (const auto& own : side.subject.stack.settings()) {
      if (!is_shared(own.first, sides))
        remarks.push_back((&side == &sides.back() ? "Slow with: " : "Fast with: ") +
                          python_for(own));
    }
  }
  return remarks;
}

void add_snippet(Explanation& explanation, const SnippetJob& job, const ProfiledOp& op) {
  SnippetChecker(explanation, job, op).run();
}

}  // namespace perfrepro

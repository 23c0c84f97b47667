#include "report/advice.hpp"

#include <fmt/format.h>

#include "model/files/threshold_store.hpp"
#include "model/stack_text.hpp"
#include "report/command_words.hpp"
#include "support/errors.hpp"
#include "support/program_output.hpp"
#include "support/version.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

StringMap recorded_keys(const LimitResult& limit) {
  try {
    return limit.recorded_on.empty() ? StringMap{} : split_stack(limit.recorded_on).keys;
  } catch (const BadInput&) {
    return {};  // it is only a note in the thresholds file, and someone has reworded it
  }
}

constexpr const char* kBisects = "finds the change that brought it, and its first slow version";

/// The commands to try next. In brief, those after the first are left out unless they are
/// essential.
class Advice {
 public:
  Advice(const Invocation& invocation, const Provenance& provenance, std::string subject)
      : invocation_(invocation),
        ending_(command_ending(provenance)),
        subject_(std::move(subject)) {}

  /// The workload comes first, or last if it is a command.
  Advice& add(const char* verb, const Strings& operands, const char* purpose) {
    const Strings start = ending_.empty() ? Strings{verb, subject_} : Strings{verb};
    if (lines_.empty() || invocation_.detail == Detail::full)
      add_essential(start + operands + ending_, purpose);
    return *this;
  }
  Advice& add_explain(const Strings& stacks, Metric metric) {
    return add("explain",
               stacks + (metric == Metric::device ? Strings{"--metric", "device"} : Strings{}),
               "finds the op, the function or the compiled code, and tries what may cure it");
  }
  void add_essential(const Strings& arguments, const char* purpose) {
    const std::string line = invocation_.line(arguments);
    lines_.push_back(invocation_.detail == Detail::full
                         ? fmt::format("  {}\n      {}\n", line, purpose)
                         : (lines_.empty() ? "try next: " : "or: ") + line + '\n');
  }

  [[nodiscard]] std::string text() const {
    return invocation_.detail == Detail::full ? "try next:\n" + join(lines_, "") + '\n'
                                              : join(lines_, "");
  }

 private:
  const Invocation& invocation_;
  Strings ending_;
  std::string subject_;
  Strings lines_;
};

/// A search of torch's releases goes from the older to the newer.
bool can_be_bisected(const Comparison& comparison) {
  return comparison.base.stack != comparison.candidate.stack &&
         !(Version(comparison.candidate.environment.fact(Fact::torch)) <
           Version(comparison.base.environment.fact(Fact::torch)));
}

struct EarlierStack {
  StackParts parts;
  Strings changes;
  bool torch_changed = false;
};

/// The stack that a limit was recorded on, as near as it can be derived from the present one.
EarlierStack stack_when_recorded(const std::string& stack, const StringMap& then,
                                 const StringMap& now) {
  StackParts earlier = split_stack(stack);
  Strings changes;
  for (const auto& key : then.empty() ? Strings{} : differing_keys(then, now)) {
    const std::string before = lookup(then, key);
    const std::string after = lookup(now, key);
    changes.push_back(EnvironmentDifference{key, before, after}.text());
    if (before.empty()) {
      earlier.keys.erase(key);
    } else {
      earlier.keys[key] = before;
    }
  }
  const bool torch_changed =
      then.count("torch") > 0 && now.count("torch") > 0 && then.at("torch") != now.at("torch");
  if (torch_changed) {
    earlier.head.clear();
    for (const char* key : {"cuda", "cudnn", "source"}) earlier.keys.erase(key);
  }
  return {earlier, changes, torch_changed};
}

Strings accepting_arguments(const RunCase& judged, const Invocation& invocation,
                            const std::string& saved) {
  const LimitResult& limit = judged.limits.front();
  Strings accept = {"record", "--from", saved, judged.name(), "--reason", "WHY"};
  if (limit.source == kLocalBaseline) accept.emplace_back("--local");
  if (limit.metric != Metric::wall) accept += {"--metric", name_of(limit.metric)};
  if (limit.roofline_ms) accept.emplace_back("--roofline");
  if (!limit.relative_to.empty()) accept += {"--relative-to", limit.relative_to};
  return accept + invocation.thresholds_options;
}

std::string advise_on_regression(const RunResult& result, const RunCase& judged,
                                 const Invocation& invocation, const std::string& saved) {
  const LimitResult& limit = judged.limits.front();
  const StringMap then = recorded_keys(limit);
  const StringMap now = result.measured.environment.stack_keys();
  const std::string& stack = result.measured.stack;
  const auto [earlier, changes, torch_changed] = stack_when_recorded(stack, then, now);

  std::string text;
  if (!changes.empty()) {
    text += fmt::format("changed since the limit was recorded: {}\n", join(changes, ", "));
  } else if (!then.empty()) {
    text +=
        "versions and settings are as when the limit was recorded: look at the machine, and at "
        "what changed in the workload's code\n";
  }
  Advice advice(invocation, result.provenance, case_argument(result.workload_files, judged.name()));
  const Strings stacks = changes.empty() ? Strings{stack} : Strings{join_stack(earlier), stack};
  if (!changes.empty()) advice.add("compare", stacks, "measures the two side by side");
  advice.add_explain(stacks, limit.metric);
  if (changes.empty())
    advice.add("run", {"--stack", stack}, "on a quiet machine, rules out a disturbance");
  // A search goes from the older release to the newer.
  if (torch_changed && Version(then.at("torch")) < Version(now.at("torch")))
    advice.add("bisect", {"torch=" + then.at("torch"), "torch=" + now.at("torch")}, kBisects);
  if (!saved.empty())
    advice.add_essential(accepting_arguments(judged, invocation, saved), "accepts the slowdown");
  return text + advice.text();
}

}  // namespace

std::string Invocation::line(Strings arguments) const {
  arguments.insert(arguments.begin(), program);
  arguments.insert(std::find(arguments.begin(), arguments.end(), "--"), options.begin(),
                   options.end());
  if (is_printed_text_shared()) return shell_line(with_shared_command(arguments));
  // A value may need quotes that its placeholder does not.
  for (auto& word : arguments) word = with_real_values(word);
  return shell_line(arguments);
}

std::string advise(const RunResult& result, const Invocation& invocation,
                   const std::string& saved) {
  for (const auto& judged : result.cases) {
    if (judged.verdict == Verdict::regressed)
      return advise_on_regression(result, judged, invocation, saved);
  }
  for (const auto& judged : result.cases) {
    if (judged.verdict != Verdict::wrong) continue;
    StackParts without_library = split_stack(result.measured.stack);
    without_library
        .keys[result.measured.environment.on_gpu() ? "cudnn.enabled" : "onednn.enabled"] = "off";
    return Advice(invocation, result.provenance,
                  case_argument(result.workload_files, judged.name()))
        .add("run", {"--stack", join_stack(without_library)},
             "tells whether that library's kernel is at fault")
        .text();
  }
  return {};
}

std::string advise(const Comparison& comparison, const Invocation& invocation) {
  const ComparedCase* slowed = most_changed(comparison, Verdict::slower);
  if (slowed == nullptr || !comparison.side_by_side) return {};
  const std::string subject = case_argument(
      comparison.workloads
          ? StringMap{{workload_of(slowed->candidate.name), comparison.workloads->second.path}}
          : comparison.workload_files,
      slowed->candidate.name);
  Strings stacks = {comparison.base.stack, comparison.candidate.stack};
  Advice advice(invocation, comparison.provenance, subject);
  // `explain` takes one workload, so of two that are not commands it is given the slower.
  advice.add_explain(comparison.workloads ? Strings{stacks[1]} : stacks, comparison.metric);
  if (!slowed->candidate.notes.is_command || comparison.workloads || !can_be_bisected(comparison))
    return advice.text();
  if (comparison.metric != Metric::wall) stacks += {"--metric", name_of(comparison.metric)};
  advice.add("bisect", stacks, kBisects);
  if (comparison.metric == Metric::wall &&
      comparison.candidate.environment.facts.count("python") > 0)
    advice.add("reduce", stacks + Strings{"-o", "repro"},
               "shrinks it to a repro that is a test, with a report to send");
  return advice.text();
}

std::string advise(const Bisection& bisection, const Invocation& invocation) {
  if (bisection.findings.empty()) return {};
  const Comparison& pair = bisection.findings.front().pair;
  if (!pair.cases.at(0).candidate.notes.is_command) return advise(pair, invocation);
  return Advice(invocation, bisection.provenance, pair.cases[0].name())
      .add_explain({pair.base.stack, pair.candidate.stack}, pair.metric)
      .text();
}

}  // namespace perfrepro

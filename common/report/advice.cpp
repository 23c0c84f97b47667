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

constexpr const char* kExplains =
    "finds the op, the function or the compiled code, and tries what may cure it";
constexpr const char* kBisects = "finds the change that brought it, and its first slow version";

/// A verb with its workload, which for a command comes last.
Strings about_case(const char* verb, const Provenance& provenance, const std::string& subject,
                   Strings operands) {
  const Strings ending = command_ending(provenance);
  if (ending.empty()) operands.insert(operands.begin(), subject);
  operands.insert(operands.begin(), verb);
  operands.insert(operands.end(), ending.begin(), ending.end());
  return operands;
}

Strings explain_arguments(const Provenance& provenance, const std::string& subject, Strings stacks,
                          Metric metric) {
  if (metric == Metric::device) stacks.insert(stacks.end(), {"--metric", "device"});
  return about_case("explain", provenance, subject, stacks);
}

std::string try_next(const Invocation& invocation, const Strings& arguments, const char* purpose) {
  return fmt::format("try next:\n  {}\n      {}\n\n", invocation.line(arguments), purpose);
}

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

/// The stack that a limit was recorded on, as near as it can be had from the present one.
EarlierStack stack_when_recorded(const std::string& stack, const StringMap& then,
                                 const StringMap& now) {
  StackParts earlier = split_stack(stack);
  Strings changes;
  StringMap keys = then;
  keys.insert(now.begin(), now.end());
  for (const auto& [key, unused] : then.empty() ? StringMap{} : keys) {
    const std::string before = lookup(then, key);
    const std::string after = lookup(now, key);
    if (before == after) continue;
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
  if (limit.metric != Metric::wall)
    accept.insert(accept.end(), {"--metric", name_of(limit.metric)});
  if (limit.roofline_ms) accept.emplace_back("--roofline");
  if (!limit.relative_to.empty()) accept.insert(accept.end(), {"--relative-to", limit.relative_to});
  accept.insert(accept.end(), invocation.thresholds_options.begin(),
                invocation.thresholds_options.end());
  return accept;
}

std::string advise_on_regression(const RunResult& result, const RunCase& judged,
                                 const Invocation& invocation, const std::string& saved) {
  const LimitResult& limit = judged.limits.front();
  const StringMap then = recorded_keys(limit);
  const StringMap now = result.measured.environment.stack_keys();
  const std::string& stack = result.measured.stack;
  const std::string subject = case_argument(result.workload_files, judged.name());

  const auto [earlier, changes, torch_changed] = stack_when_recorded(stack, then, now);

  std::string text;
  if (!changes.empty()) {
    text += fmt::format("changed since the limit was recorded: {}\n", join(changes, ", "));
  } else if (!then.empty()) {
    text +=
        "versions and settings are as when the limit was recorded: look at the machine, and at "
        "what changed in the workload's code\n";
  }
  text += "try next:\n";
  const auto suggest = [&](const Strings& arguments, const char* purpose) {
    text += fmt::format("  {}\n      {}\n", invocation.line(arguments), purpose);
  };
  if (!changes.empty()) {
    suggest(about_case("compare", result.provenance, subject, {join_stack(earlier), stack}),
            "measures the two side by side");
  } else {
    suggest(about_case("run", result.provenance, subject, {"--stack", stack}),
            "on a quiet machine, rules out a disturbance");
  }
  suggest(explain_arguments(result.provenance, subject,
                            changes.empty() ? Strings{stack} : Strings{join_stack(earlier), stack},
                            limit.metric),
          kExplains);
  // A search goes from the older release to the newer.
  if (torch_changed && Version(lookup(then, "torch")) < Version(lookup(now, "torch"))) {
    suggest(about_case("bisect", result.provenance, subject,
                       {"torch=" + then.at("torch"), "torch=" + now.at("torch")}),
            kBisects);
  }
  if (!saved.empty())
    suggest(accepting_arguments(judged, invocation, saved), "accepts the slowdown");
  return text;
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
      return advise_on_regression(result, judged, invocation, saved) + '\n';
  }
  for (const auto& judged : result.cases) {
    if (judged.verdict != Verdict::wrong) continue;
    StackParts without_library = split_stack(result.measured.stack);
    without_library
        .keys[result.measured.environment.on_gpu() ? "cudnn.enabled" : "onednn.enabled"] = "off";
    return try_next(
        invocation,
        about_case("run", result.provenance, case_argument(result.workload_files, judged.name()),
                   {"--stack", join_stack(without_library)}),
        "tells whether that library's kernel is at fault");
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
  // `explain` takes one workload, so of two that are not commands it is given the slower.
  const Strings explain =
      explain_arguments(comparison.provenance, subject,
                        comparison.workloads ? Strings{stacks[1]} : stacks, comparison.metric);
  std::string text = try_next(invocation, explain, kExplains);
  if (!slowed->candidate.notes.is_command || comparison.workloads || !can_be_bisected(comparison))
    return text;
  if (comparison.metric != Metric::wall)
    stacks.insert(stacks.end(), {"--metric", name_of(comparison.metric)});
  const auto suggest = [&](const char* verb, const char* purpose) {
    text.pop_back();
    text += fmt::format("  {}\n      {}\n\n",
                        invocation.line(about_case(verb, comparison.provenance, subject, stacks)),
                        purpose);
  };
  suggest("bisect", kBisects);
  if (comparison.metric != Metric::wall ||
      comparison.candidate.environment.facts.count("python") == 0)
    return text;
  stacks.insert(stacks.end(), {"-o", "repro"});
  suggest("reduce", "shrinks it to a repro that is a test, with a report to send");
  return text;
}

std::string advise(const Bisection& bisection, const Invocation& invocation) {
  if (bisection.findings.empty()) return {};
  const Comparison& pair = bisection.findings.front().pair;
  if (!pair.cases.at(0).candidate.notes.is_command) return advise(pair, invocation);
  return try_next(invocation,
                  explain_arguments(bisection.provenance, pair.cases[0].name(),
                                    {pair.base.stack, pair.candidate.stack}, pair.metric),
                  kExplains);
}

}  // namespace perfrepro

#include "studies/explain/findings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/settings.hpp"
#include "ops/profile/diagnosis.hpp"
#include "ops/profile/grouping.hpp"
#include "ops/python/blame.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr double kHalf = 0.5;

/// The size of the difference, or with one side the figure itself.
double size_of(const std::vector<Measurement>& measured, Metric metric) {
  const auto mean = [&](const Measurement& side) {
    return side.figure(metric, Statistic::over_calls).value_or(0);
  };
  return std::abs(mean(measured.back()) - (measured.size() > 1 ? mean(measured.front()) : 0));
}

/// Traces keep the quicker calls, so what stalls add is missing from them.
std::optional<ProfiledOp> list_ops(Explanation& explanation, const Profile& ungrouped,
                                   const Measurement& measured, Metric metric) {
  constexpr double kClearlyLess = 0.6;
  constexpr std::size_t kMostListedOps = 25;
  const Profile profile = grouped_over_shapes(ungrouped);
  const double typical = measured.figure(metric).value_or(0);
  const double whole = whole_to_explain(profile.total_ms(),
                                        profile.total_ms() * size_of({measured}, metric) / typical);
  if (metric == Metric::wall && profile.total_ms() > 0 &&
      profile.total_ms() < kClearlyLess * typical) {
    explanation.notes.push_back(
        fmt::format("its traced calls took only {}, against {} when it was timed; the ops' shares "
                    "are of the former",
                    format_milliseconds(profile.total_ms()), format_milliseconds(typical)));
  }
  for (const auto& op : profile.ops) {
    if (op.ms > 0 && explanation.ops.size() < kMostListedOps)
      explanation.ops.push_back(explain_op(op, op.ms / whole, profile.on_gpu));
  }
  return explanation.ops.empty() ? std::nullopt : std::optional(profile.ops.front());
}

bool has_new(const CompileEvents& events) {
  return any_of(events, [](const auto& event) { return event.is_new; });
}

/// A stack converts a snippet's tensors, but cannot convert them back. A call that was recorded
/// after such a conversion would be the same on both stacks.
bool only_base_converts_tensors(const Comparison& comparison) {
  const StringMap unconverted = {{"dtype", "float32"}, {"channels_last", "off"}};
  return any_of(unconverted, [&](const auto& plain) {
    const auto converts = [&](const Environment& loaded) {
      const std::string value = lookup(loaded.settings, plain.first);
      return !value.empty() && value != plain.second;
    };
    return converts(comparison.base.environment) && !converts(comparison.candidate.environment);
  });
}

std::optional<ProfiledOp> list_changes(Explanation& explanation, const Profile& base,
                                       const Profile& candidate, bool got_slower,
                                       double measured_ms) {
  auto pairs = line_up(base, candidate);
  if (const auto& compile = explanation.compile;
      compile && (has_new(compile->own.graph_breaks) || has_new(compile->own.fallbacks)))
    fold_into_compiled_region(pairs);
  const auto ranked = rank_changes(grouped_over_shapes(pairs), got_slower, measured_ms);
  for (const auto& [share, pair] : ranked)
    explanation.ops.push_back(explain_change(pair, share, candidate.on_gpu));
  if (ranked.empty()) return std::nullopt;
  const auto& [before, after] = ranked.front().second;
  if (after.call && only_base_converts_tensors(explanation.comparison.value())) return after;
  // A later release may have added arguments, and takes the shorter call too.
  const bool takes_base =
      before.call && (!after.call || before.call->arguments.size() <= after.call->arguments.size());
  return takes_base ? before : after;
}

void list_compilation(Explanation& explanation, const std::vector<SideProfile>& profiles) {
  if (!profiles.front().compile && !profiles.back().compile) return;
  Compilation& compile = explanation.compile.emplace();
  compile.own = profiles.back().compile.value_or(CompileRecord{});
  if (profiles.size() == 1) return;
  compile.base = profiles.front().compile.value_or(CompileRecord{});
  mark_new_events(compile);
}

bool is_about_compiling(const ExplainedFunction& function) {
  const auto is_compilers = [](const std::string& name) {
    return starts_with(name, "torch._dynamo") || starts_with(name, "torch._inductor") ||
           starts_with(name, "torch._functorch");
  };
  return is_compilers(function.module) || any_of(function.path, is_compilers);
}

/// A new graph break may be harmless, so the time has to be in or around compiled code too.
Explanation::Lead lead_of(const Explanation& explanation, double measured_ms) {
  double in_ops = 0;
  double in_compiled = 0;
  for (const auto& op : explanation.ops) {
    const bool is_compiled = starts_with(op.name, kCompiledRegion) || op.name == kGuardCheck;
    if (op.name != kOutsideOps) (is_compiled ? in_compiled : in_ops) += op.share;
  }
  double in_functions = 0;
  // Guards run in no function of their own.
  double in_compiler = explanation.compile && measured_ms > 0
                           ? explanation.compile->added_guard_ms() / measured_ms
                           : 0;
  for (const auto& function : explanation.functions) {
    in_functions += function.share;
    if (is_about_compiling(function)) in_compiler += function.share;
  }
  if (explanation.compile && std::max(in_compiled, in_compiler) >= kHalf)
    return Explanation::Lead::compile;
  const bool has_outside_first = !explanation.ops.empty() && explanation.ops[0].name == kOutsideOps;
  in_ops += in_compiled;
  // Many ops that each explain little, of a torch that has not changed, are their caller's doing.
  if (explanation.comparison && !torch_differs(*explanation.comparison) &&
      !explanation.functions.empty() && !explanation.ops.empty() &&
      explanation.ops[0].share < std::min(kHalf, explanation.functions[0].share))
    return Explanation::Lead::functions;
  const bool ops_explain =
      in_ops >= in_functions || (in_ops >= kHalf && !(has_outside_first && explanation.comparison));
  return ops_explain ? Explanation::Lead::ops : Explanation::Lead::functions;
}

void list_changed_defaults(Explanation& explanation, const std::vector<SideProfile>& profiles,
                           const std::vector<Measurement>& measured) {
  auto& changed = explanation.changed_defaults;
  const StringMap before =
      settings_in_force(explanation.comparison.value().base.environment, measured.front());
  const StringMap after =
      settings_in_force(explanation.comparison->candidate.environment, measured.back());
  for (const auto& key : setting_keys()) {
    const bool applies = setting_applies(key, profiles.back().ops.on_gpu);
    if (applies && before.count(key) > 0 && after.count(key) > 0 && before.at(key) != after.at(key))
      changed.push_back({key, before.at(key), after.at(key)});
  }
  for (const auto& [key, value] :
       explanation.compile ? explanation.compile->base.value().config : StringMap{}) {
    const std::string later = lookup(explanation.compile->own.config, key);
    // Folders differ from process to process.
    if (!later.empty() && later != value && !includes(value + later, "/"))
      changed.push_back({key, value, later});
  }
  if (explanation.functions.empty() || profiles.front().functions.empty()) return;
  changed += changed_arguments(explanation.functions[0], profiles.front().functions[0],
                               profiles.back().functions.at(0));
}

}  // namespace

StringMap settings_in_force(const Environment& loaded, const Measurement& measured) {
  StringMap in_force = measured.notes.settings;
  in_force.insert(loaded.settings.begin(), loaded.settings.end());
  for (const auto& key : setting_keys()) {
    if (!usual_value(key).empty()) in_force.emplace(key, usual_value(key));
  }
  return in_force;
}

std::optional<ProfiledOp> add_findings(Explanation& explanation,
                                       const std::vector<SideProfile>& profiles,
                                       const std::vector<Measurement>& measured, Metric metric,
                                       bool got_slower) {
  const bool is_of_two = profiles.size() > 1;
  const SideProfile& own = profiles.back();
  const double wall_ms = size_of(measured, Metric::wall);
  list_compilation(explanation, profiles);
  std::optional<ProfiledOp> guilty;
  if (!own.is_whole_run) {
    // A CPU's device time is summed over its threads, and a profile's times are not.
    const double measured_ms =
        metric == Metric::wall || own.ops.on_gpu ? size_of(measured, metric) : 0;
    explanation.diagnoses = diagnose(measured.back(), own.ops);
    guilty = is_of_two
                 ? list_changes(explanation, profiles.front().ops, own.ops, got_slower, measured_ms)
                 : list_ops(explanation, own.ops, measured.back(), metric);
  }
  // Where the GPU is what takes the time, Python only shows who waits for it.
  const bool is_on_device =
      own.ops.on_gpu &&
      (metric == Metric::device || size_of(measured, Metric::device) >= kHalf * wall_ms);
  if (!is_on_device && !profiles.front().functions.empty()) {
    explanation.functions =
        blame_functions(is_of_two ? profiles.front().functions : std::vector<FunctionProfile>{},
                        own.functions, {got_slower, own.is_whole_run ? 0 : wall_ms});
  }
  explanation.lead = lead_of(explanation, wall_ms);
  if (is_of_two) list_changed_defaults(explanation, profiles, measured);
  const bool is_an_op =
      explanation.lead == Explanation::Lead::ops && guilty && guilty->name != kOutsideOps;
  return is_an_op ? guilty : std::nullopt;
}

}  // namespace perfrepro

#include "studies/explain/traces.hpp"

#include <cmath>

#include "ops/profile/grouping.hpp"
#include "ops/python/blame.hpp"
#include "ops/python/traced_functions.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

struct LoadedTrace {
  Trace events;
  RecordedTrace facts = {};
  bool has_ops = false;
  bool has_shapes = false;

  [[nodiscard]] double steps() const { return std::max(facts.steps, 1); }
};

LoadedTrace load_trace(const fs::path& file) {
  LoadedTrace trace{read_trace(file, /*with_functions=*/true)};
  trace.facts = {file.filename(), trace.events.device.empty() ? "" : trace.events.hardware};
  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  const auto cover = [&](const auto& event) {
    first = std::min(first, event.start);
    last = std::max(last, event.start + event.duration);
  };
  for (const auto& event : trace.events.host) {
    cover(event);
    trace.facts.steps += starts_with(*event.name, kStepMarker) ? 1 : 0;
    trace.has_ops = trace.has_ops || event.kind == HostEvent::Kind::op;
    trace.has_shapes = trace.has_shapes || includes(*event.details, "\"Input Dims\"");
  }
  std::for_each(trace.events.device.begin(), trace.events.device.end(), cover);
  if (!trace.has_ops && trace.events.device.empty())
    throw BadInput(file.string() +
                   " holds no ops and no kernels: profile around code that runs the model, for "
                   "more steps than the profiler's schedule skips");
  trace.facts.span_ms = (last - first) / 1e3 / trace.steps();
  return trace;
}

/// Two traces are set side by side by what both of them hold.
std::vector<Profile> profile_traces(std::vector<LoadedTrace>& traces, Strings& notes) {
  const auto all = [&](const auto& holds) { return all_of(traces, holds); };
  const bool on_gpu = all([](const auto& trace) { return !trace.events.device.empty(); });
  const bool by_op = all([](const auto& trace) { return trace.has_ops; });
  const bool by_shape = all([](const auto& trace) { return trace.has_shapes; });
  if (!on_gpu && !by_op)
    throw BadInput(
        "one trace has only kernels and the other only ops, so they have nothing in common: "
        "profile both with the same activities");
  std::vector<Profile> profiles;
  for (auto& trace : traces) {
    const std::string& file = trace.facts.file;
    if (!trace.has_ops)
      notes.push_back(file +
                      " has no ops, so times are by kernel; add ProfilerActivity.CPU to see what "
                      "launched them");
    if (trace.has_ops && !trace.has_shapes)
      notes.push_back(file + " has no shapes, so each op is summed over all of its own");
    if (!on_gpu && !trace.events.device.empty())
      notes.push_back("only " + file + " has kernels, so times are those of the ops on the host");
    profiles.push_back(by_op ? profile_of(trace.events, {on_gpu, {}, 0, trace.steps(), !by_shape})
                             : profile_of_kernels(trace.events, trace.steps()));
    trace.facts.on_gpu = on_gpu;
    trace.facts.ms = profiles.back().total_ms();
  }
  return profiles;
}

ProfiledOp sum_of_ops(const Profile& profile) {
  ProfiledOp sum;
  for (const auto& op : profile.ops) sum.add(op);
  return sum;
}

/// Every op is listed, so that the times add up to the trace's own.
void list_traced_ops(Explanation& explanation, const Profile& base, const Profile& candidate) {
  const double whole = candidate.total_ms() - base.total_ms();
  for (const auto& pair : grouped_over_shapes(line_up(base, candidate))) {
    if (pair.base.ms == 0 && pair.candidate.ms == 0) continue;
    const double share = whole == 0 ? 0 : (pair.candidate.ms - pair.base.ms) / whole;
    explanation.ops.push_back(explanation.has_two_sides()
                                  ? explain_change(pair, share, candidate.on_gpu)
                                  : explain_op(pair.candidate, share, candidate.on_gpu));
    // These rest on idle times and on the cost of recording, which only our own runs measure.
    explanation.ops.back().diagnoses.clear();
  }
  sort_descending(explanation.ops, [](const auto& item) { return std::pair(item.share, item.ms); });
  if (candidate.on_gpu)
    explanation.kernels = compare_parts(sum_of_ops(base), sum_of_ops(candidate));
  for (auto& kernel : explanation.kernels)
    kernel.change = explanation.has_two_sides() ? kernel.change : "";
}

}  // namespace

Explanation explain_traces(const std::vector<fs::path>& files) {
  std::vector<LoadedTrace> traces = mapped(files, load_trace);
  Explanation explanation;
  const std::vector<Profile> profiles = profile_traces(traces, explanation.notes);
  std::vector<FunctionProfile> functions;
  for (const auto& trace : traces) {
    explanation.traces.push_back(trace.facts);
    if (!trace.events.python.empty())
      functions.push_back(functions_in(trace.events, trace.steps()));
  }
  const bool is_of_two = explanation.has_two_sides();
  explanation.case_name = traces.back().facts.file;
  list_traced_ops(explanation, is_of_two ? profiles.front() : Profile{}, profiles.back());
  if (functions.size() == traces.size()) {
    explanation.functions =
        blame_functions({functions.begin(), functions.end() - 1}, {functions.back()},
                        {traces.back().facts.span_ms >= traces.front().facts.span_ms});
  }
  if ((traces.front().facts.steps == 0) != (traces.back().facts.steps == 0))
    explanation.notes.emplace_back(
        "only one trace marks its steps, and the other is taken as one step");
  return explanation;
}

}  // namespace perfrepro

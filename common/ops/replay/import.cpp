#include "ops/replay/import.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <set>
#include <unordered_map>

#include "ops/replay/guard.hpp"
#include "ops/replay/op_knowledge.hpp"
#include "ops/replay/traced_calls.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr const char* kCompiled = "compiled regions";
constexpr const char* kBookkeeping = "views, allocations and dispatch, which compute nothing";
constexpr const char* kNotChosen = "not chosen by --only";

constexpr const char* kWithoutOp = "work that no op launched, as a CUDA graph's";

bool matches_op(const std::string& pattern, const std::string& op) {
  return fnmatch(pattern.c_str(), op.c_str(), 0) == 0 ||
         fnmatch(pattern.c_str(), ("aten::" + op).c_str(), 0) == 0;
}

std::string case_name_of(const std::string& op, const OpArguments& arguments,
                         const std::string& key) {
  constexpr std::size_t kLongest = 90;
  const std::string shapes = shapes_text(arguments);
  const std::size_t first = std::min(op.find_first_not_of('_'), op.size());
  const std::string stem = op.substr(first, op.find_last_not_of('_') + 1 - first) +
                           (shapes.empty() ? "" : "_" + shapes.substr(0, shapes.find(',')));
  return stem.substr(0, kLongest) + "_" + short_hash(key).substr(0, 6);
}

class Importer {
 public:
  Importer(const Trace& trace, const Strings& only)
      : trace_(trace),
        host_(trace.host),
        on_gpu_(!trace.device.empty()),
        only_(only),
        calls_(trace) {}

  Replay run() {
    // Outside our own recorder's calls lie the set-up and the warm-up.
    const auto windows = traced_calls(trace_);
    for (std::uint32_t index = 0; index < host_.size();) {
      if (index % 4096 == 0) throw_if_interrupted();
      const bool counts = windows.empty() || call_at(windows, host_[index].start) != nullptr;
      index = !counts || take(index) ? host_[index].end : index + 1;
    }
    for (const auto& work : trace_.device) {
      if (work.launcher == kNoEvent && windows.empty()) earlier_work_ += work.duration;
    }
    return finish();
  }

  [[nodiscard]] Strings op_names() const { return {seen_.begin(), seen_.end()}; }

 private:
  [[nodiscard]] double time_of(const HostEvent& event) const {
    if (on_gpu_) return event.device_time;
    return event.kind == HostEvent::Kind::cuda_call ? 0 : event.duration;
  }

  /// Without the events inside it, but with the CUDA calls that it made itself.
  [[nodiscard]] double own_time(std::uint32_t index) const {
    double time = time_of(host_[index]);
    for (auto inner = index + 1; inner < host_[index].end; inner = host_[inner].end) {
      if (host_[inner].kind != HostEvent::Kind::cuda_call) time -= time_of(host_[inner]);
    }
    return std::max(time, 0.0);
  }

  void leave(const std::string& op, const std::string& reason, double time) {
    constexpr double kRoundingError = 1e-4;
    if (time > kRoundingError) left_out_[{is_identifier(op) ? op : "", reason}] += time;
  }

  /// Whether that settles all inside it too.
  bool take(std::uint32_t index) {
    const HostEvent& event = host_[index];
    if (time_of(event) == 0) return true;
    const std::string op = aten_name(event);
    if (op.empty()) {
      take_other(index);
      return false;
    }
    if (!on_gpu_ && does_no_work(index)) {
      leave("", kBookkeeping, event.duration);
      return true;
    }
    seen_.insert(op);
    if (!is_chosen(op) || only_wraps(op) || is_autocast(index)) {
      const bool is_work = on_gpu_ && own_time(index) > 0;
      leave(is_work && is_chosen(op) ? op : "",
            !is_chosen(op) ? kNotChosen
            : is_work      ? "it gives no tensor"
                           : kBookkeeping,
            own_time(index));
      return false;
    }
    const TracedCall& call = calls_.of(index);
    if (!call.why_not.empty()) {
      leave(op, call.why_not, own_time(index));
      return false;
    }
    ReplayOp& entry = ops_[call.key];
    if (entry.count++ == 0)
      entry = {case_name_of(op, call.arguments, call.key), op, call.arguments, 1};
    entry.share += time_of(event);
    if (!call.assumption.empty()) assumed_[call.assumption] += time_of(event);
    return true;
  }

  void take_other(std::uint32_t index) {
    const HostEvent& event = host_[index];
    const std::string& name = *event.name;
    if (event.kind == HostEvent::Kind::cuda_call) {
      if (event.parent == kNoEvent) leave("", kWithoutOp, event.device_time);
      return;
    }
    if (is_compiled(event)) compiled_until_ = std::max(compiled_until_, event.end);
    const bool is_frame = event.kind == HostEvent::Kind::annotation || is_backward(event);
    if (index < compiled_until_) {
      leave("", kCompiled, own_time(index));
    } else if (starts_with(name, "c10d::") || starts_with(name, "nccl:") ||
               starts_with(name, "gloo:") || name == "record_param_comms") {
      leave("", "communication between ranks", own_time(index));
    } else if (!is_frame && name != "detach" && !starts_with(name, "TorchDynamo")) {
      leave("", "custom ops", own_time(index));
      if (own_time(index) > 0) custom_ops_[name] += own_time(index);
    } else if (on_gpu_) {
      leave("", kWithoutOp, own_time(index));
    }
  }

  [[nodiscard]] bool does_no_work(std::uint32_t index) const {
    for (auto inner = index; inner < host_[index].end; ++inner) {
      const std::string op = aten_name(host_[inner]);
      if (!op.empty() && !may_do_no_work(op)) return false;
    }
    return true;
  }

  /// Under autocast an op casts its inputs and calls itself again.
  [[nodiscard]] bool is_autocast(std::uint32_t index) const {
    for (auto inner = index + 1; inner < host_[index].end; inner = host_[inner].end) {
      if (host_[inner].name == host_[index].name) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_chosen(const std::string& op) const {
    return only_.empty() ||
           any_of(only_, [&](const auto& pattern) { return matches_op(pattern, op); });
  }

  Replay finish() {
    Replay replay;
    replay.traced_on = on_gpu_ ? "cuda" : "cpu";
    for (auto& [key, op] : ops_) replay.ops.push_back(std::move(op));
    sort_descending(replay.ops, &ReplayOp::share);
    for (; replay.ops.size() > kMostReplayOps; replay.ops.pop_back())
      leave("", fmt::format("ops past the largest {}", kMostReplayOps), replay.ops.back().share);
    for (const auto& [cause, time] : left_out_)
      replay.left_out.push_back({cause.first, cause.second, time});
    sort_descending(replay.left_out, &LeftOut::share);

    double whole = sum_of(replay.ops, &ReplayOp::share);
    for (const auto& part : replay.left_out) whole += part.share;
    std::set<std::string> names;
    for (auto& op : replay.ops) {
      op.share /= whole;
      while (!names.insert(op.name).second) op.name += "_";
    }
    for (auto& part : replay.left_out) part.share /= whole;
    replay.traced_ms = whole / 1e3;
    replay.settings = calls_.settings();
    if (calls_.lacked_strides())
      replay.notes.emplace_back(
          "the trace has no strides, as none has before PyTorch 2.4, so inputs are contiguous");
    for (const auto& [assumption, time] : assumed_)
      replay.notes.push_back(
          fmt::format("assumed for {:.1f}% of the time, since the profiler does not record it: {}",
                      100 * time / whole, assumption));
    if (earlier_work_ > 0)
      replay.notes.push_back(
          format_milliseconds(earlier_work_ / 1e3) +
          " of GPU work was launched before the trace began, and is not counted");
    for (const auto& [name, time] : custom_ops_) replay.custom_ops.push_back(name);
    sort_descending(replay.custom_ops, [&](const auto& item) { return custom_ops_[item]; });
    return replay;
  }

  const Trace& trace_;
  const std::vector<HostEvent>& host_;
  bool on_gpu_;
  const Strings& only_;
  TracedCalls calls_;
  std::uint32_t compiled_until_ = 0;
  std::map<std::string, ReplayOp> ops_;
  std::map<std::pair<std::string, std::string>, double> left_out_;
  std::set<std::string> seen_;
  std::map<std::string, double> custom_ops_;
  std::map<std::string, double> assumed_;
  double earlier_work_ = 0;
};

void require_arguments(const Trace& trace, const std::string& source) {
  bool has_ops = false;
  bool has_shapes = false;
  for (const auto& event : trace.host) {
    if (event.kind != HostEvent::Kind::op) continue;
    has_ops = true;
    has_shapes = has_shapes || includes(*event.details, "\"Input Dims\"");
    if (includes(*event.details, "\"Concrete Inputs\"") ||
        includes(*event.details, "\"Arguments\""))
      return;
  }
  const std::string its_times = "; `perfrepro explain` reads its times as it is";
  const std::string other_way =
      "or give `perfrepro import` the workload as a Python file" + its_times;
  if (!has_ops) {
    throw BadInput(source +
                   " holds no ops: profile with ProfilerActivity.CPU among the activities, around "
                   "code that runs the model" +
                   (trace.device.empty() ? "" : its_times));
  }
  if (has_shapes) {
    throw BadInput(
        fmt::format("{} has shapes but no scalar arguments, which PyTorch writes only from 2.1 on, "
                    "whatever is asked for: trace with a later release, {}",
                    source, other_way));
  }
  throw BadInput(fmt::format(
      "{} has no shapes: {}conda-forge's builds before 2.4.1 write none even with "
      "record_shapes=True, so there trace with PyPI's build or a later one, {}",
      source, trace.was_asked_for_shapes ? "" : "profile with record_shapes=True; ", other_way));
}

}  // namespace

Replay replay_of(const Trace& trace, const Strings& only, const std::string& source) {
  require_arguments(trace, source);
  Importer importer(trace, only);
  Replay replay = importer.run();
  for (const auto& pattern : only) {
    const Strings names = importer.op_names();
    const auto matches = [&](const auto& op) { return matches_op(pattern, op); };
    if (!any_of(names, matches)) throw BadInput("--only: " + unknown_name("op", pattern, names));
  }
  if (replay.ops.empty()) {
    throw BadInput(fmt::format("no op of {} can be replayed{}{}", source,
                               replay.left_out.empty() ? "" : ":\n  ",
                               join(describe_left_out(replay), "\n  ")));
  }
  return replay;
}

}  // namespace perfrepro

#include "ops/python/function_profile.hpp"

#include <nlohmann/json.hpp>

namespace perfrepro {
namespace {

/// One process's calls, before the cost of profiling is taken out.
class ProcessProfile {
 public:
  explicit ProcessProfile(const Json& dump) : dump_(dump), role_(dump.at("process")) {
    for (const Json& row : dump.at("edges"))
      edges_.push_back({row.at(0), row.at(1), figures_from(row, 2)});
    add_outermost_calls();
    add_collections();
  }

  [[nodiscard]] bool is_main() const { return role_ == "main"; }
  [[nodiscard]] double ms() const { return 1e3 * dump_.at("seconds").get<double>(); }
  [[nodiscard]] double event_ms() const { return 1e3 * dump_.at("event_seconds").get<double>(); }
  [[nodiscard]] double events() const {
    return sum_of(edges_, [](const auto& edge) { return edge.figures.calls; });
  }

  /// About half of an event's cost falls to the caller, and the rest inside the callee. Where one
  /// of them took less than that, it fell to the other.
  void remove_overhead(double event_ms) {
    std::map<int, double> own;
    std::map<int, double> cost_of_callees;
    for (const auto& edge : edges_) {
      own[edge.callee] += edge.figures.own_ms;
      cost_of_callees[edge.caller] += event_ms * edge.figures.calls;
    }
    std::map<int, double> owed;
    for (auto& edge : edges_) {
      const double cost = event_ms * edge.figures.calls;
      if (cost == 0) continue;
      const double callers_part = std::min(0.5, own[edge.caller] / cost_of_callees[edge.caller]);
      const double inside = std::min(cost * (1 - callers_part), edge.figures.own_ms);
      edge.figures.own_ms -= inside;
      owed[edge.caller] += cost - inside;
    }
    take_from_own_time(owed);
  }

  void add_to(FunctionProfile& profile, double calls) const {
    Strings keys;
    for (const Json& node : dump_.at("functions")) {
      const bool is_builtin = node.value("is_builtin", false);
      const std::string name = node.at("name");
      keys.push_back(add_function(
          profile, {{is_builtin ? plain_builtin_name(name) : name, node.value("package", ""),
                     node.value("module", ""), node.value("file", ""), node.value("line", 0),
                     is_main() ? "" : role_},
                    is_builtin,
                    contains(dump_.at("stack"), keys.size()) || node.value("is_script", false),
                    node.contains("defaults") ? node["defaults"].get<StringMap>() : StringMap{}}));
      profile.at(keys.back()).digest = node.value("digest", "");
      if (node.contains("distribution"))
        profile.at(keys.back()).identity.distribution = node["distribution"];
    }
    for (const auto& edge : edges_) {
      CallFigures& sum =
          profile.at(keys.at(edge.callee)).callers[edge.caller < 0 ? "" : keys.at(edge.caller)];
      for (const auto figure : {&CallFigures::calls, &CallFigures::own_ms, &CallFigures::total_ms})
        sum.*figure += edge.figures.*figure / calls;
    }
    for (const Json& row : dump_.at("imports")) {
      ProfiledFunction& imported = profile.at(keys.at(row.at(1)));
      const CallFigures figures = figures_from(row, 2);
      imported.import_ms += figures.own_ms / calls;
      // One that ran no Python, as when it failed, is not in the profile.
      if (imported.callers.empty())
        imported.callers[keys.at(row.at(0))] = {figures.calls / calls, 0, figures.total_ms / calls};
    }
  }

 private:
  struct Edge {
    int caller;
    int callee;
    CallFigures figures;
  };

  static CallFigures figures_from(const Json& row, std::size_t first) {
    return {row.at(first), 1e3 * row.at(first + 1).get<double>(),
            1e3 * row.at(first + 2).get<double>()};
  }

  /// cProfile knows no caller that was already running when it started.
  void add_outermost_calls() {
    std::map<int, CallFigures> uncalled;
    double seen_ms = 0;
    for (const Json& row : dump_.at("entries"))
      seen_ms += (uncalled[row.at(0)] = figures_from(row, 1)).own_ms;
    for (const auto& edge : edges_) {
      uncalled[edge.callee].calls -= edge.figures.calls;
      uncalled[edge.callee].own_ms -= edge.figures.own_ms;
      if (edge.caller != edge.callee) uncalled[edge.callee].total_ms -= edge.figures.total_ms;
    }
    int innermost = -1;
    for (const int frame : dump_.at("stack"))
      edges_.push_back({std::exchange(innermost, frame), frame, {0, 0, ms()}});
    if (innermost >= 0) edges_.back().figures.own_ms = std::max(ms() - seen_ms, 0.0);
    for (const auto& [function, rest] : uncalled) {
      const double own_ms = std::max(rest.own_ms, 0.0);
      if (rest.calls > 0)
        edges_.push_back(
            {innermost, function, {rest.calls, own_ms, std::max(rest.total_ms, own_ms)}});
    }
  }

  /// A collection runs inside whichever function happens to allocate, which is not to blame.
  void add_collections() {
    std::map<int, double> owed;
    std::vector<Edge> collections;
    for (const Json& row : dump_.at("collections")) {
      const Edge collection{row.at(0), row.at(1), figures_from(row, 2)};
      const bool asked_for_it = any_of(edges_, [&](const Edge& edge) {
        return edge.caller == collection.caller &&
               dump_.at("functions").at(edge.callee).at("name") == "<built-in method gc.collect>";
      });
      if (asked_for_it) continue;
      owed[collection.caller] += collection.figures.own_ms;
      collections.push_back(collection);
    }
    // It may have been in a built-in function, which has no frame.
    for (auto& edge : edges_) {
      const auto debt = owed.find(edge.caller);
      if (debt == owed.end() || !dump_.at("functions").at(edge.callee).contains("is_builtin") ||
          edge.figures.own_ms < debt->second)
        continue;
      edge.figures.own_ms -= std::exchange(debt->second, 0);
    }
    take_from_own_time(owed);
    edges_ += collections;
  }

  void take_from_own_time(const std::map<int, double>& owed) {
    std::map<int, double> own;
    for (const auto& edge : edges_) own[edge.callee] += edge.figures.own_ms;
    for (auto& edge : edges_) {
      const auto debt = owed.find(edge.callee);
      if (debt != owed.end() && own[edge.callee] > 0)
        edge.figures.own_ms *= std::max(1 - debt->second / own[edge.callee], 0.0);
    }
  }

  const Json& dump_;
  std::string role_;
  std::vector<Edge> edges_;
};

/// Those of the workload's own process.
std::vector<CallFigures*> waits_in(FunctionProfile& profile) {
  std::vector<CallFigures*> waits;
  for (auto& [key, function] : profile) {
    for (auto& [caller, figures] : function.callers) {
      if (function.identity.process.empty() && function.waits_for_process(caller))
        waits.push_back(&figures);
    }
  }
  return waits;
}

}  // namespace

std::string plain_builtin_name(const std::string& name) {
  const Strings quoted = split(name, '\'');
  if (quoted.size() > 2) return quoted[1];
  const Strings words = split(replace_all(name, ">", ""), ' ');
  return replace_all(
      words.at(std::min<std::size_t>(words[0] == "<built-in" ? 2 : 1, words.size() - 1)),
      "builtins.", "");
}

std::string ProfiledFunction::key() const {
  return identity.process + '|' + identity.module + '|' + identity.name;
}

bool ProfiledFunction::waits_for_process(const std::string& caller) const {
  static const Strings blocking =
      split("poll acquire select.select posix.waitpid posix.wait recv recvmsg connect accept", ' ');
  return is_builtin && (contains(blocking, identity.name) ||
                        (identity.name == "posix.read" && includes(caller, "|multiprocessing.")));
}

std::string add_function(FunctionProfile& profile, ProfiledFunction function) {
  ExplainedFunction& identity = function.identity;
  // All modules of a package count as one, since they import each other.
  if (identity.name == "<module>" && !function.is_root && !identity.file.empty()) {
    if (identity.package == kStandardLibrary) {
      identity.module = split(identity.module, '.').at(0);
    } else if (!identity.package.empty()) {
      identity.module = identity.package;
    }
    identity.name = "import " + identity.module;
    identity.file.clear();
  }
  ProfiledFunction& kept = profile.try_emplace(function.key(), function).first->second;
  kept.is_root = kept.is_root || function.is_root;
  kept.defaults.merge(function.defaults);
  return kept.key();
}

FunctionProfile read_function_profile(const std::vector<JsonNode>& processes, double calls,
                                      const UnprofiledCall& unprofiled) {
  // An empty function in a tight loop costs about the least that an event can.
  constexpr double kMostOverCalibration = 3;
  std::vector<ProcessProfile> read;
  read.reserve(processes.size());
  FunctionProfile raw;
  struct Totals {
    double ms = 0;
    double overhead_ms = 0;
  };
  Totals own;
  Totals children;
  for (const auto& process : processes) {
    const ProcessProfile& added = read.emplace_back(process.raw());
    Totals& totals = added.is_main() ? own : children;
    totals.ms += added.ms();
    totals.overhead_ms += added.event_ms() * added.events();
    if (added.is_main()) added.add_to(raw, 1);
  }
  // Children that run side by side share their overhead between them.
  const double side_by_side = children.ms > own.ms && own.ms > 0 ? children.ms / own.ms : 1;
  const double waited_for_overhead =
      std::min(children.overhead_ms / side_by_side, sum_of(waits_in(raw), &CallFigures::own_ms));
  // The calibration is held to what profiling was seen to add. A loop that runs until a deadline,
  // for one, is no longer for being profiled.
  const double expected = own.overhead_ms + waited_for_overhead;
  const double factor =
      unprofiled.ms > 0 && expected > 0
          ? std::clamp((own.ms - calls * unprofiled.ms) / expected, 0.0, kMostOverCalibration)
          : 1;
  FunctionProfile profile;
  for (auto& process : read) {
    process.remove_overhead(process.event_ms() *
                            (process.is_main() ? factor : std::min(factor, 1.0)));
    process.add_to(profile, calls);
  }
  // A child that is slowed by its own profiler keeps its parent waiting.
  const auto waits = waits_in(profile);
  const double waited = sum_of(waits, &CallFigures::own_ms);
  const double left = std::max(waited - factor * waited_for_overhead / calls,
                               std::min(waited, unprofiled.waiting_for_data_ms));
  for (CallFigures* wait : waits) wait->own_ms *= waited > 0 ? left / waited : 0;
  return profile;
}

}  // namespace perfrepro

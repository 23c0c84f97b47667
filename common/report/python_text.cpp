#include "report/python_text.hpp"

#include <fmt/format.h>

#include "report/terminal.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string place_of(const ExplainedFunction& function) {
  return function.file.empty() ? "" : fmt::format("{}:{}", function.file, function.line);
}

std::string calls_cell(double calls) {
  return calls > 0 && calls < 0.5 ? fmt::format("1 in {:.0f}", 1 / calls) : format_count(calls);
}

/// Dynamo's messages go on with hints and links, and a guard begins with the number of its graph.
std::string short_reason(const std::string& reason) {
  constexpr std::size_t kLongest = 110;
  std::string line = trim(first_line(trim(reason)));
  if (const auto colon = line.find(": ");
      colon != std::string::npos && line.find_first_not_of("0123456789/") == colon)
    line.erase(0, colon + 2);
  line = trim(line.substr(0, line.find("  #")));
  return line.size() > kLongest ? line.substr(0, kLongest - 3) + "..." : line;
}

std::string count_of(const CompileEvents& events) {
  return fmt::format("{:.0f}", sum_of(events, &CompileEvent::count));
}

Block events_block(const Compilation& compile) {
  constexpr std::size_t kMostOfAKind = 8;
  Block block{"What torch.compile ran into",
              {"what", "where", "function", ">times", "reason or guard"}};
  for (const auto& [kind, member] : {std::pair("graph break", &CompileRecord::graph_breaks),
                                     std::pair("recompile", &CompileRecord::recompiles),
                                     std::pair("runs eagerly", &CompileRecord::fallbacks)}) {
    const CompileEvents& events = compile.own.*member;
    for (std::size_t index = 0; index < std::min(events.size(), kMostOfAKind); ++index) {
      const CompileEvent& event = events[index];
      block.rows.push_back({fmt::format("{}{}", kind, event.is_new ? " (new)" : ""), event.place(),
                            event.function, std::to_string(event.count),
                            short_reason(event.reason)});
    }
    if (events.size() > kMostOfAKind)
      block.lines.push_back(fmt::format("{} more of the kind '{}' are in the result file",
                                        events.size() - kMostOfAKind, kind));
  }
  for (const auto& reason : compile.own.skipped_cuda_graphs)
    block.lines.push_back(short_reason(reason));
  if (compile.own.frames_after_warm_up > 0)
    block.lines.emplace_back(
        "it was still compiling after the warm-up, while its calls were profiled");
  return block;
}

Block figures_block(const Compilation& compile) {
  Block block{"torch.compile in figures",
              compile.base ? Strings{"", ">base", ">candidate"} : Strings{"", ">value"}};
  const auto add = [&](const std::string& name, const auto& cell) {
    Strings row = {name};
    if (compile.base) row.push_back(cell(*compile.base));
    row.push_back(cell(compile.own));
    if (row[1] != "-" || row.back() != "-") block.rows.push_back(row);
  };
  const auto time = [](std::optional<double> ms) { return ms ? format_milliseconds(*ms) : "-"; };
  add("graphs", [](const auto& side) { return std::to_string(side.graphs); });
  add("graph breaks", [](const auto& side) { return count_of(side.graph_breaks); });
  add("recompiles", [](const auto& side) { return count_of(side.recompiles); });
  add("functions that run eagerly",
      [](const auto& side) { return std::to_string(side.fallbacks.size()); });
  add("reasons to skip CUDA graphs", [](const auto& side) {
    return side.skipped_cuda_graphs.empty() ? "-" : std::to_string(side.skipped_cuda_graphs.size());
  });
  add("guards, in a call", [&](const auto& side) { return time(side.guard_ms); });
  add("a call with the compiler off", [&](const auto& side) { return time(side.eager_ms); });
  Strings phases;
  for (const auto& side : {compile.own.phases, compile.base ? compile.base->phases : Phases{}}) {
    for (const auto& phase : side) add_once(phases, phase.name);
  }
  for (const auto& name : phases) {
    add("compiling: " + name, [&](const auto& side) {
      const auto phase = find_if(side.phases, [&](const Phase& one) { return one.name == name; });
      return time(phase == side.phases.end() ? std::nullopt : std::optional(phase->ms));
    });
  }
  if (const auto& ratio = compile.eager_ratio)
    block.lines.push_back("with the compiler off on both sides, the ratio is " +
                          ratio_cell(*ratio));
  return block;
}

}  // namespace

std::string function_title(const ExplainedFunction& function) {
  return function.name + (function.file.empty() ? "" : " (" + place_of(function) + ")") +
         (function.process.empty() ? "" : ", in " + function.process + ",");
}

std::string where_in_the_code(const ExplainedFunction& function) {
  return (function.inside.empty() ? "" : ", most of all through " + function.inside[0]) +
         (function.changed_caller.empty()
              ? ""
              : "; on the way to it, the code of " + function.changed_caller + " differs");
}

Block functions_block(const Explanation& explanation, const std::string& of_what) {
  constexpr std::size_t kMostShown = 6;
  constexpr std::size_t kMostInside = 3;
  constexpr std::size_t kPathEnds = 3;
  const bool of_two = explanation.has_two_sides();
  Block block{
      (of_two ? "The difference by Python function " : "The time by Python function ") + of_what,
      {">share", of_two ? ">difference" : ">time", "function", "where", ">calls"}};
  for (const auto& function : explanation.functions) {
    if (block.rows.size() == kMostShown) break;
    const std::string before = calls_cell(function.base_calls.value_or(function.calls));
    const std::string after =
        function.calls == 0 && before == "0" ? "-" : calls_cell(function.calls);
    block.rows.push_back(
        {fmt::format("{:.0f}%", 100 * function.share), format_milliseconds(function.ms),
         function.name + (function.process.empty() ? "" : ", in " + function.process),
         place_of(function), before == after || after == "-" ? after : before + " -> " + after});
  }
  const ExplainedFunction& first = explanation.functions.at(0);
  Strings path = first.path;
  if (path.size() > 2 * kPathEnds + 1)
    *path.erase(path.begin() + kPathEnds, path.end() - kPathEnds - 1) = "...";
  if (!path.empty()) block.lines.push_back(first.name + " is reached through " + join(path, " > "));
  if (!first.inside.empty())
    block.lines.push_back("inside it, the time is in " + first_few(first.inside, kMostInside));
  return block;
}

Document compile_blocks(const Compilation& compile) {
  return {events_block(compile), figures_block(compile)};
}

Strings compile_findings(const Compilation& compile) {
  constexpr std::size_t kMostPlaces = 3;
  const auto telling = [&](const CompileEvents& events) {
    return filtered(events, [&](const auto& event) { return event.is_new || !compile.base; });
  };
  Strings clauses;
  const std::string adjective = compile.base ? "new " : "";
  if (const auto breaks = telling(compile.own.graph_breaks); !breaks.empty()) {
    clauses.push_back(fmt::format(
        "it has {} at {} ({})",
        breaks.size() == 1 ? "a " + adjective + "graph break" : adjective + "graph breaks",
        first_few(mapped(breaks, &CompileEvent::place), kMostPlaces),
        short_reason(breaks[0].reason)));
  }
  if (const auto again = telling(compile.own.recompiles); !again.empty())
    clauses.push_back(fmt::format("{} ({}) is recompiled, because this guard fails: {}",
                                  again[0].function, again[0].place(),
                                  short_reason(again[0].reason)));
  if (const auto eager = telling(compile.own.fallbacks); !eager.empty())
    clauses.push_back(fmt::format("{} runs eagerly, because {}", eager[0].function,
                                  short_reason(eager[0].reason)));
  const Strings& skipped = compile.own.skipped_cuda_graphs;
  if (skipped.size() > (compile.base ? compile.base->skipped_cuda_graphs.size() : 0))
    clauses.push_back("it is " + short_reason(skipped.back()));
  return clauses;
}

}  // namespace perfrepro

#include "report/explanation_text.hpp"

#include <fmt/format.h>

#include "ops/profile/op_names.hpp"
#include "report/python_text.hpp"
#include "report/terminal.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kMostShownOps = 10;
constexpr std::size_t kMostOpenedOps = 3;
constexpr std::size_t kMostShownParts = 8;

std::string in_what(const Explanation& explanation) {
  return explanation.traces.size() > 1 ? "between the traces" : "in " + explanation.case_name;
}

Strings op_row(const ExplainedOp& op, const Explanation& explanation) {
  Strings row = {
      fmt::format("{:.0f}%", 100 * op.share),
      short_kernel_name(op.name) + (op.base_name.empty() ? "" : " (was " + op.base_name + ")"),
      op.shapes, op.count > 0 ? format_count(op.count) : "-"};
  if (explanation.has_two_sides()) row.push_back(format_milliseconds(op.base_ms.value_or(0)));
  row.push_back(format_milliseconds(op.ms));
  if (explanation.ops.front().launches && explanation.traces.empty())
    row += {format_milliseconds(op.device_ms.value_or(0)), format_count(op.launches.value_or(0))};
  return row;
}

ExplainedOp sum_from(const std::vector<ExplainedOp>& ops, std::size_t first,
                     const std::string& name) {
  ExplainedOp sum{name, ""};
  for (auto index = first; index < ops.size(); ++index) {
    sum.share += ops[index].share;
    sum.ms += ops[index].ms;
    sum.base_ms = sum.base_ms.value_or(0) + ops[index].base_ms.value_or(0);
  }
  return sum;
}

Block ops_block(const Explanation& explanation) {
  const bool of_two = explanation.has_two_sides();
  const auto& ops = explanation.ops;
  Block block{
      (of_two ? "Where the difference comes from " : "Where the time goes ") + in_what(explanation),
      {">share", "op", "shapes", ">calls"}};
  if (of_two) block.headings.emplace_back(">base");
  block.headings.emplace_back(of_two ? ">candidate" : ">time");
  if (ops.front().launches && explanation.traces.empty())
    block.headings += {">device", ">launches"};
  for (const auto& op : ops) {
    if (block.rows.size() == kMostShownOps ||
        (op.share < 0.005 && !block.rows.empty() && explanation.traces.empty()))
      break;
    block.rows.push_back(op_row(op, explanation));
  }
  block.lines = explanation.diagnoses;
  if (explanation.traces.empty()) return block;
  if (const std::size_t shown = block.rows.size(); shown < ops.size())
    block.rows.push_back(
        op_row(sum_from(ops, shown, counted(ops.size() - shown, "other")), explanation));
  block.rows.push_back(op_row(sum_from(ops, 0, "total"), explanation));
  return block;
}

Block parts_block(const std::string& title, const ExplainedOp& op) {
  const auto figures = [](double count, double ms) {
    return count == 0 ? "-" : fmt::format("{} in {}", format_milliseconds(ms), format_count(count));
  };
  Block block{title, {">time in calls"}, {}, op.diagnoses};
  if (op.base_ms) block.headings = {"change", ">base", ">candidate"};
  block.headings.emplace_back(op.launches ? "kernel" : "nested op, by its own time");
  for (const auto& part : op.parts) {
    if (block.rows.size() == kMostShownParts) break;
    Strings row;
    if (op.base_ms) row = {part.change, figures(part.base_count, part.base_ms)};
    row += {figures(part.count, part.ms), op.launches ? short_kernel_name(part.name) : part.name};
    block.rows.push_back(row);
  }
  return block;
}

Document op_blocks(const Explanation& explanation) {
  constexpr double kWorthOpening = 0.1;
  const auto& ops = explanation.ops;
  if (ops.empty()) return {};
  Document blocks = {ops_block(explanation)};
  const auto is_its_kernel = [](const ExplainedOp& op) {
    return op.parts.size() == 1 && op.parts[0].name == op.name && op.diagnoses.empty();
  };
  for (std::size_t index = 0; index < std::min(ops.size(), kMostOpenedOps); ++index) {
    const ExplainedOp& op = ops[index];
    const bool is_worth_it =
        op.share >= kWorthOpening || (index == 0 && explanation.lead == Explanation::Lead::ops);
    if (!op.parts.empty() && is_worth_it && !is_its_kernel(op))
      blocks.push_back(parts_block("Inside " + op.title(), op));
  }
  if (!explanation.kernels.empty() && !is_its_kernel(ops[0])) {
    ExplainedOp all = ops[0];
    all.parts = explanation.kernels;
    blocks.push_back(parts_block(
        fmt::format("The largest of {}, over all ops", counted(all.parts.size(), "kernel")), all));
  }
  return blocks;
}

Block traces_block(const std::vector<RecordedTrace>& traces) {
  Block block{
      "As recorded, for one step",
      {"trace", "GPU", ">steps", traces[0].on_gpu ? ">GPU work" : ">in ops", ">start to end"}};
  for (const auto& trace : traces)
    block.rows.push_back({trace.file, trace.hardware.empty() ? "-" : trace.hardware,
                          trace.steps > 0 ? std::to_string(trace.steps) : "not marked",
                          format_milliseconds(trace.ms), format_milliseconds(trace.span_ms)});
  return block;
}

Block defaults_block(const std::vector<ChangedDefault>& changed) {
  constexpr std::size_t kMostShown = 12;
  Block block{"Settings and defaults that differ", {"key", "base", "candidate"}};
  for (const auto& [key, base, candidate] : changed) {
    if (block.rows.size() < kMostShown) block.rows.push_back({key, base, candidate});
  }
  if (changed.size() > kMostShown)
    block.lines = {fmt::format("{} more are in the result file", changed.size() - kMostShown)};
  return block;
}

/// The host's time may have moved the other way than the GPU's.
std::string on_host(const std::vector<RecordedTrace>& traces) {
  if (traces.size() < 2) return traces.empty() ? "" : ", on the host";
  return traces.back().span_ms < traces.front().span_ms
             ? ", on the host, where the candidate is quicker"
             : ", on the host, where the candidate is slower";
}

/// Those that explain the most come first.
Document cause_blocks(const Explanation& explanation) {
  using Lead = Explanation::Lead;
  std::map<Lead, Document> by_kind = {{Lead::ops, op_blocks(explanation)}};
  if (!explanation.functions.empty())
    by_kind[Lead::functions] = {
        functions_block(explanation, in_what(explanation) + on_host(explanation.traces))};
  if (explanation.compile) by_kind[Lead::compile] = compile_blocks(*explanation.compile);
  Document blocks = std::exchange(by_kind[explanation.lead], {});
  for (const auto& [kind, others] : by_kind) blocks += others;
  return blocks;
}

}  // namespace

Document blocks_of(const Explanation& explanation) {
  Document blocks = cause_blocks(explanation);
  if (!explanation.traces.empty()) blocks.insert(blocks.begin(), traces_block(explanation.traces));
  blocks.push_back(defaults_block(explanation.changed_defaults));
  for (const auto& cure : explanation.cures) {
    const std::string gain = fmt::format("{} the time{}; {}", ratio_cell(cure.ratio.value()),
                                         cure.is_for_snippet ? " of the snippet" : "", cure.effect);
    blocks.push_back({"What helps: " + cure.name, {}, {}, {gain}, cure.python});
  }
  blocks.push_back({"Tried, and not shown to help", {"setting", "time with it"}});
  for (const auto& tried : explanation.no_help) {
    blocks.back().rows.push_back({tried.name, tried.ratio
                                                  ? ratio_cell(*tried.ratio)
                                                  : name_of(tried.verdict) + ": " + tried.effect});
  }
  if (const auto& snippet = explanation.snippet)
    blocks.push_back({"The op as a snippet", {}, {}, {snippet->outcome}, snippet->code});
  blocks.push_back({"Notes", {}, {}, explanation.notes});
  return blocks;
}

}  // namespace perfrepro

#include "report/explanation_text.hpp"

#include <fmt/format.h>

#include "report/table.hpp"
#include "report/terminal.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kMostShownOps = 10;
constexpr std::size_t kMostOpenedOps = 3;
constexpr std::size_t kMostShownParts = 8;

/// Without its return type and parameters. The result file has the whole name.
std::string short_kernel_name(const std::string& name) {
  constexpr std::size_t kLongest = 130;
  std::string shown =
      replace_all(name.substr(starts_with(name, "void ") ? 5 : 0), "(anonymous namespace)::", "");
  int depth = 0;
  for (std::size_t at = 0; at < shown.size() && !starts_with(shown, "Mem"); ++at) {
    depth += shown[at] == '<' ? 1 : shown[at] == '>' ? -1 : 0;
    if (shown[at] == '(' && depth == 0 && at > 0) shown.resize(at);
  }
  return shown.size() > kLongest ? shown.substr(0, kLongest - 3) + "..." : shown;
}

Block ops_block(const Explanation& explanation) {
  const bool of_two = explanation.comparison.has_value();
  const bool on_gpu = explanation.ops.front().launches.has_value();
  Block block{(of_two ? "Where the difference comes from in " : "Where the time goes in ") +
                  explanation.case_name,
              {">share", "op", "shapes", ">calls"}};
  if (of_two) block.headings.emplace_back(">base");
  block.headings.emplace_back(of_two ? ">candidate" : ">time");
  if (on_gpu) block.headings.insert(block.headings.end(), {">device", ">launches"});
  for (const auto& op : explanation.ops) {
    if (block.rows.size() == kMostShownOps || (op.share < 0.005 && !block.rows.empty())) break;
    Strings row = {fmt::format("{:.0f}%", 100 * op.share),
                   op.name + (op.base_name.empty() ? "" : " (was " + op.base_name + ")"), op.shapes,
                   op.count > 0 ? format_count(op.count) : "-"};
    if (of_two) row.push_back(format_milliseconds(op.base_ms.value_or(0)));
    row.push_back(format_milliseconds(op.ms));
    if (on_gpu)
      row.insert(row.end(), {format_milliseconds(op.device_ms.value_or(0)),
                             format_count(op.launches.value_or(0))});
    block.rows.push_back(row);
  }
  block.lines = explanation.diagnoses;
  return block;
}

Block parts_block(const ExplainedOp& op) {
  const auto figures = [](double count, double ms) {
    return count == 0 ? "-" : fmt::format("{} in {}", format_milliseconds(ms), format_count(count));
  };
  Block block{"Inside " + op.title(), {">time in calls"}, {}, op.diagnoses};
  if (op.base_ms) block.headings = {"change", ">base", ">candidate"};
  block.headings.emplace_back(op.launches ? "kernel" : "nested op, by its own time");
  for (const auto& part : op.parts) {
    if (block.rows.size() == kMostShownParts) break;
    Strings row;
    if (op.base_ms) row = {part.change, figures(part.base_count, part.base_ms)};
    row.insert(row.end(), {figures(part.count, part.ms),
                           op.launches ? short_kernel_name(part.name) : part.name});
    block.rows.push_back(row);
  }
  return block;
}

std::string ratio_words(const Interval& ratio) {
  return fmt::format("{} ({})", format_ratio(ratio.estimate), interval_cell(ratio));
}

}  // namespace

std::vector<Block> blocks_of(const Explanation& explanation) {
  constexpr double kWorthOpening = 0.1;
  std::vector<Block> blocks;
  if (!explanation.ops.empty()) blocks.push_back(ops_block(explanation));
  for (std::size_t index = 0; index < std::min(explanation.ops.size(), kMostOpenedOps); ++index) {
    const ExplainedOp& op = explanation.ops[index];
    if (!op.parts.empty() && (index == 0 || op.share >= kWorthOpening))
      blocks.push_back(parts_block(op));
  }
  for (const auto& cure : explanation.cures) {
    blocks.push_back(
        {"What helps: " + cure.name,
         {},
         {},
         {fmt::format("{} the time; {}", ratio_words(cure.ratio.value()), cure.effect)},
         cure.python});
  }
  if (!explanation.no_help.empty())
    blocks.push_back({"Tried, and not shown to help", {"setting", "time with it"}});
  for (const auto& tried : explanation.no_help) {
    blocks.back().rows.push_back({tried.name, tried.ratio
                                                  ? ratio_words(*tried.ratio)
                                                  : name_of(tried.verdict) + ": " + tried.effect});
  }
  if (const auto& snippet = explanation.snippet)
    blocks.push_back({"The op as a snippet", {}, {}, {snippet->outcome}, snippet->code});
  if (!explanation.notes.empty()) blocks.push_back({"Notes", {}, {}, explanation.notes});
  return blocks;
}

std::string describe(const Explanation& explanation) {
  std::string text = explanation.comparison ? describe(*explanation.comparison)
                                            : describe(explanation.run.value());
  for (const auto& block : blocks_of(explanation)) {
    Table table(block.headings);
    for (const auto& row : block.rows) table.add_row(row);
    Strings body = block.lines;
    if (!block.rows.empty()) body.insert(body.begin(), table.text());
    if (!block.python.empty()) body.push_back("  " + hanging(block.python));
    text += block.title + ":\n";
    for (const auto& piece : body) {
      for (const auto& line : split(piece.substr(0, piece.find_last_not_of(" \n") + 1), '\n'))
        text += trim(line).empty() ? "\n" : "  " + line + '\n';
    }
    text += '\n';
  }
  return text;
}

}  // namespace perfrepro

#include "report/sections.hpp"

#include <set>

#include "model/stack_text.hpp"
#include "report/answer.hpp"
#include "report/bisection_text.hpp"
#include "report/differences.hpp"
#include "report/explanation_text.hpp"
#include "report/sharing.hpp"
#include "report/stack_labels.hpp"
#include "report/warnings.hpp"

namespace perfrepro {
namespace {

Block warnings_block(const Overview& overview, const StackNames& names) {
  // Pointers into one list of the archive sort in its order, which is by age.
  std::map<const RunResult*, Remarks> runs;
  std::map<const Comparison*, Remarks> comparisons;
  for (const auto& outcome : overview.outcomes) {
    if (outcome.run != nullptr) {
      runs[outcome.run].add(outcome.label, warnings_about(*outcome.judged));
    } else {
      comparisons[outcome.comparison].add(outcome.label, warnings_about(*outcome.compared));
    }
  }
  for (const Bisection* bisection : overview.bisections) {
    const auto& pair = bisection->final_pair ? bisection->final_pair : bisection->ends;
    if (!pair) continue;
    for (const auto& compared : pair->cases)
      comparisons[&*pair].add(compared.name(), warnings_about(compared));
  }
  Block block{"Warnings and notes", {"stack", "remark"}};
  const auto add = [&](const std::string& stack, const Remarks& remarks, const auto& result) {
    for (const auto& line : remarks.lines() + warnings_about(result))
      add_once(block.rows, {stack, anonymous(line)});
  };
  for (const auto& [comparison, remarks] : comparisons)
    add(names.of(*comparison), remarks, *comparison);
  for (const auto& [run, remarks] : runs) add(names.of(run->measured), remarks, *run);
  return block;
}

/// Sorts the values of each key into the rows. A column that has none of them says nothing of what
/// differs: its stack never loaded, or it is a C++ repro's and has no packages.
void add_rows(EnvironmentRows& rows, const Overview& overview, StringMap Environment::*values) {
  const bool of_packages = values == &Environment::packages;
  std::set<std::string> keys;
  std::set<std::string> imported;
  for (const auto& column : overview.columns) {
    const Environment& loaded = column.stack->environment;
    for (const auto& [key, value] : loaded.*values) keys.insert(key);
    imported.insert(loaded.imported.begin(), loaded.imported.end());
  }
  std::vector<Strings> idle;
  for (const auto& key : keys) {
    Strings cells;
    Strings distinct;
    bool repeats_a_fact = of_packages;
    for (const auto& column : overview.columns) {
      const Environment& loaded = column.stack->environment;
      cells.push_back(lookup(loaded.*values, key));
      if ((of_packages ? loaded.packages : loaded.facts).empty()) continue;
      add_once(distinct, cells.back());
      repeats_a_fact = repeats_a_fact && lookup(loaded.facts, key) == cells.back();
    }
    if (repeats_a_fact) continue;
    const std::string name = of_packages ? kPackagePrefix + key : key;
    const bool is_idle = of_packages && imported.count(key) == 0;
    if (distinct.size() == 1) {
      rows.alike.push_back(shared_row(name, distinct));
    } else {
      (is_idle ? idle : rows.differing).push_back(shared_row(name, cells, is_idle));
    }
  }
  rows.differing += idle;
}

}  // namespace

StackNames::StackNames(const Overview& overview, std::string (*shared)(const MeasuredStack&))
    : overview_(overview), shared_(shared) {
  std::vector<std::string*> names;
  Strings texts;
  for (const auto& column : overview.columns) {
    const std::string text = anonymous(shared(*column.stack));
    const auto [entry, is_new] = names_.try_emplace({column.stack->stack, text});
    if (!is_new) continue;
    names.push_back(&entry->second);
    texts.push_back(text);
  }
  const Strings labels = short_labels(texts);
  for (std::size_t index = 0; index < names.size(); ++index) *names[index] = labels[index];
}

std::string StackNames::of(const MeasuredStack& stack) const {
  const std::string shared = anonymous(shared_(stack));
  const auto found = names_.find({stack.stack, shared});
  return found == names_.end() ? shown_name(shared) : found->second;
}

Strings StackNames::labels() const {
  return mapped(overview_.columns, [&](const auto& column) { return of(*column.stack); });
}

std::string StackNames::of_column(std::size_t column) const {
  const Column& named = overview_.columns[column];
  const bool hardware_varies =
      overview_.columns.front().hardware != overview_.columns.back().hardware;
  return of(*named.stack) +
         (hardware_varies && !named.hardware.empty() ? " on " + named.hardware : "");
}

Document common_sections(const Overview& overview, const StackNames& names) {
  Document sections = {warnings_block(overview, names)};
  const auto add = [&](const char* title, const std::string& summary, Document blocks) {
    sections.push_back(paragraph(title, with_labels(summary, overview, names.labels()) + "."));
    for (Block& block : blocks) sections.emplace_back(anonymous_block(std::move(block))).level = 4;
  };
  for (const Explanation* explanation : overview.explanations)
    add("Explanation", explanation->summary, blocks_of(*explanation));
  for (const Bisection* bisection : overview.bisections)
    add("Bisection", bisection->summary, blocks_of(*bisection));
  return sections;
}

std::vector<Strings> difference_rows(const std::vector<EnvironmentDifference>& differences) {
  std::vector<Strings> rows;
  for (const auto& row : without_repeats(differences)) {
    rows.push_back(
        shared_row(row.key, {row.base, row.candidate}, !row.package().empty() && !row.is_imported));
  }
  return rows;
}

EnvironmentRows environment_rows(const Overview& overview, bool with_packages) {
  EnvironmentRows rows;
  add_rows(rows, overview, &Environment::facts);
  add_rows(rows, overview, &Environment::settings);
  if (with_packages) add_rows(rows, overview, &Environment::packages);
  return rows;
}

}  // namespace perfrepro

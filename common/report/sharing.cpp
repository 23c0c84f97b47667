#include "report/sharing.hpp"

#include "model/stack_text.hpp"
#include "report/private_paths.hpp"
#include "support/errors.hpp"
#include "support/program_output.hpp"
#include "support/version.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

std::set<std::string> known_paths;

/// An absolute path with no spaces is found by its form.
void note_path(const std::string& path) {
  const bool has_letters = path.find_first_not_of("./~") != std::string::npos;
  if (has_letters && includes(path, starts_with(path, "/") ? " " : "/")) known_paths.insert(path);
}

}  // namespace

std::string anonymous(const std::string& text) {
  std::string shown = for_others(text);
  // Backwards, so that a path goes before any that it begins with.
  std::for_each(known_paths.rbegin(), known_paths.rend(),
                [&](const std::string& path) { shown = without_path(shown, path); });
  return without_paths(shown);
}

Block anonymous_block(Block block) {
  const auto clean = [](Strings& texts) {
    for (auto& text : texts) text = anonymous(first_line(text));
  };
  block.title = anonymous(block.title);
  clean(block.headings);
  clean(block.lines);
  std::for_each(block.rows.begin(), block.rows.end(), clean);
  return block;
}

std::string shared_value(const std::string& key, const std::string& value) {
  const bool is_place =
      starts_with(key, kPackagePrefix) && value.find_first_of("/:") != std::string::npos;
  return is_place || key == "label" || key == "workload" ? anonymous(value) : withhold(key, value);
}

Strings shared_row(const std::string& key, const Strings& values, bool is_idle_package) {
  Strings row = {key + (is_idle_package ? " (not imported)" : "")};
  for (const auto& value : values) row.push_back(shared_value(key, value));
  return row;
}

KnownPaths::KnownPaths(const Overview& overview) : before_(known_paths) {
  for (const auto& column : overview.columns) note_path(leading_path(column.stack->stack));
  for (const auto& outcome : overview.outcomes + overview.retired) {
    for (const auto& [name, file] :
         outcome.run != nullptr ? outcome.run->workload_files : outcome.comparison->workload_files)
      note_path(fs::path(file).parent_path());
    if (outcome.comparison != nullptr && outcome.comparison->workloads)
      note_path(fs::path(outcome.comparison->workloads->first.path).parent_path());
  }
}

KnownPaths::KnownPaths(std::initializer_list<const MeasuredStack*> stacks) : before_(known_paths) {
  for (const auto* stack : stacks) note_path(leading_path(stack->stack));
}

KnownPaths::~KnownPaths() { known_paths = std::move(before_); }

std::string portable_stack(const MeasuredStack& stack) {
  const Environment& loaded = stack.environment;
  StackParts parts;
  try {
    parts = split_stack(stack.stack);
  } catch (const BadInput&) {
    return anonymous(
        withhold_in_stack(stack.stack));  // from a later release, with keys that this one lacks
  }
  const bool is_local = parts.head == kCurrentStack || includes(parts.head, "/");
  if (!loaded.fact(Fact::torch).empty() &&
      (is_local || (parts.head.empty() && parts.keys.count("torch") == 0))) {
    parts.head.clear();
    for (const auto& [key, value] : loaded.stack_keys()) {
      if (is_version_key(key)) parts.keys[key] = value;
    }
  } else if (includes(parts.head, "/") && loaded.facts.count("python") > 0) {
    parts.head.clear();
    parts.keys.insert({{"torch", kNoTorch},
                       {"python", Version(loaded.facts.at("python")).first_parts(2).text()}});
  } else if (includes(parts.head, "/")) {
    parts.head = "...";
  }
  // A branch moves, and its name may be private.
  if (parts.keys.count("git") > 0 && loaded.facts.count("git") > 0)
    parts.keys["git"] = loaded.facts.at("git");
  for (auto& [key, value] : parts.keys) value = shared_value(key, value);
  parts.head = anonymous(parts.head);
  return join_stack(parts);
}

std::string shared_stack(const MeasuredStack& stack) {
  return includes(stack.stack, "/") ? portable_stack(stack) : withhold_in_stack(stack.stack);
}

}  // namespace perfrepro

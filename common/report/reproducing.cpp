#include <fmt/format.h>

#include "matrix/install/requirements.hpp"
#include "model/stack_text.hpp"
#include "report/command_words.hpp"
#include "report/differences.hpp"
#include "report/sharing.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

// The commands that sharing.hpp declares.
namespace perfrepro {
namespace {

Strings measuring_options(const Environment& loaded, Metric metric) {
  Strings options;
  if (!loaded.facts.empty()) options = {"--device", loaded.fact(Fact::device)};
  if (!loaded.facts.empty() && !loaded.on_gpu())
    options += {"--threads", loaded.fact(Fact::threads)};
  if (metric != Metric::wall) options += {"--metric", name_of(metric)};
  return options;
}

/// A workload of the user's own goes by its file's name, without the folders.
std::string shared_case(const std::string& path, const std::string& case_name) {
  return case_argument({{workload_of(case_name), fs::path(path).filename()}}, case_name);
}

std::string shared_case(const StringMap& workload_files, const std::string& case_name) {
  return shared_case(lookup(workload_files, workload_of(case_name)), case_name);
}

/// `workload` is left out if the result is of a command.
std::string shared_line(const char* verb, const std::string& workload, const Strings& operands,
                        const Strings& options, const Provenance& provenance) {
  Strings words = {"perfrepro", verb};
  if (provenance.workload_command.empty()) words.push_back(workload);
  words += operands + options;
  const Strings packages = options_among(provenance, {"--with", "-r", "--requirements", "--calls"});
  for (const auto& word : packages) {
    const bool is_path = includes(word, "/") && !includes(word, "://");
    words.push_back(is_path ? fs::path(word).filename().string() : anonymous(word));
  }
  return shell_line(words + with_shared_command(command_ending(provenance)));
}

/// The key and the value that give a stack this side of a difference, or nothing.
std::optional<std::pair<std::string, std::string>> key_for(const EnvironmentDifference& difference,
                                                           const std::string& value,
                                                           bool torch_differs) {
  const std::string& key = difference.key;
  const std::string package = difference.package();
  if (value.empty()) return std::nullopt;
  if (starts_with(key, "env.")) return {{key, shared_value(key, value)}};
  if (key == "python" &&
      !(Version(difference.base).first_parts(2) == Version(difference.candidate).first_parts(2)))
    return {{key, Version(value).first_parts(2).text()}};
  // A version with a local label or an origin is not available from an index.
  if (!difference.is_imported || includes(value, "+") || includes(value, " ")) return std::nullopt;
  if (package == "torch" || (follows_torch(package) && torch_differs)) return std::nullopt;
  return {{key, value}};
}

/// Whether portable_stack names releases in place of an environment that only this machine has.
bool is_replaced_in_sharing(const MeasuredStack& side) {
  const StackParts parts = split_stack(side.stack);
  return parts.head.empty() ? parts.keys.count("torch") == 0
                            : parts.head == kCurrentStack || includes(parts.head, "/");
}

std::string stack_with_differences(const Comparison& comparison, bool is_base) {
  const MeasuredStack& side = is_base ? comparison.base : comparison.candidate;
  const bool torch_differs = comparison.base.environment.fact(Fact::torch) !=
                             comparison.candidate.environment.fact(Fact::torch);
  try {
    if (!is_replaced_in_sharing(side)) return portable_stack(side);
    StackParts parts = split_stack(portable_stack(side));
    for (const auto& difference : comparison.differences) {
      const std::string& value = is_base ? difference.base : difference.candidate;
      if (difference.package() == "torch" && !torch_differs && !value.empty()) {
        parts.keys["torch"] = Version(value).text();
      } else if (const auto key = key_for(difference, value, torch_differs)) {
        parts.keys.insert(*key);
      }
    }
    return join_stack(parts);
  } catch (const BadInput&) {
    return portable_stack(side);  // from a later release, with keys that this one lacks
  }
}

struct SharedStacks {
  std::string base;
  std::string candidate;
  /// Ends the line.
  std::string comment = {};
};

std::string without_label(const std::string& stack) {
  const std::size_t start = stack.find("label=");
  if (start == std::string::npos) return stack;
  return stack.substr(0, start) + stack.substr(std::min(stack.find(',', start), stack.size()));
}

/// Where no keys can tell the two apart, it says so rather than compare a stack with itself.
SharedStacks shared_stacks(const Comparison& comparison) {
  SharedStacks stacks{stack_with_differences(comparison, true),
                      stack_with_differences(comparison, false)};
  if (without_label(comparison.base.stack) == without_label(comparison.candidate.stack) &&
      comparison.side_by_side)
    return stacks;
  if (without_label(stacks.base) != without_label(stacks.candidate)) return stacks;
  Strings keys;
  for (const auto& difference : without_repeats(comparison.differences)) {
    if (difference.package().empty() || difference.is_imported) keys.push_back(difference.key);
  }
  return {"BASE", "CANDIDATE",
          fmt::format(
              "  # two environments with {}{}", replace_all(stacks.base, "\n", " "),
              keys.empty() ? "" : " that differ in " + replace_all(join(keys, ", "), "\n", " "))};
}

std::string line_for_two_workloads(const Comparison& comparison, const ComparedCase& compared,
                                   const SharedStacks& stacks) {
  const Strings options = measuring_options(comparison.candidate.environment, comparison.metric);
  if (!comparison.provenance.workload_command.empty())
    return shared_line("compare", {}, {stacks.base}, options, comparison.provenance);
  const auto& [base, candidate] = comparison.workloads.value();
  std::string first = shared_case(base.path, compared.base.name);
  std::string second = shared_case(candidate.path, compared.candidate.name);
  if (base.path != candidate.path && workload_of(first) == workload_of(second)) {
    first.insert(0, "base/");
    second.insert(0, "candidate/");
  }
  return shared_line("compare", first + "@" + stacks.base, {second + "@" + stacks.candidate},
                     options, comparison.provenance);
}

/// The run's stack, with a key for each thing that differs from the other run.
std::string stack_at(const Change& change, bool is_good, bool is_shared) {
  const SideDigest& side = *(is_good ? change.last_good : change.end).side;
  const Environment& loaded = side.measured.environment;
  StackParts parts = split_stack(is_shared ? shared_stack(side.measured) : side.measured.stack);
  const auto differs = [&](const std::string& key) {
    return any_of(change.differences, [&](const auto& row) { return row.key == key; });
  };
  const bool torch_differs = differs("torch") && !loaded.fact(Fact::torch).empty();
  if (torch_differs) {
    parts.head.clear();
    parts.keys["torch"] = loaded.fact(Fact::torch);
  } else if (differs("cudnn") && !loaded.fact(Fact::cudnn).empty()) {
    parts.keys["cudnn"] = loaded.fact(Fact::cudnn);
  }
  const bool takes_revisions = loaded.facts.count("python") > 0 || change.end.figures->is_command;
  constexpr std::size_t kDigits = 12;
  if (takes_revisions && change.spans_commits())
    parts.keys["git"] = side.commit().substr(0, kDigits);
  for (const auto& difference : change.differences) {
    if (const auto key =
            key_for(difference, is_good ? difference.base : difference.candidate, torch_differs))
      parts.keys[key->first] = key->second;
  }
  if (parts.head == kCurrentStack && !parts.keys.empty()) parts.head.clear();
  return join_stack(parts);
}

}  // namespace

std::string bisecting_command(const Change& change, Metric metric, bool is_shared) {
  Strings stacks;
  try {
    stacks = {stack_at(change, true, is_shared), stack_at(change, false, is_shared)};
  } catch (const BadInput&) {
    return {};  // from a later release, with keys that this one lacks
  }
  if (stacks[0] == stacks[1]) return {};
  const SideDigest& run = *change.end.side;
  const std::string& name = change.end.figures->name;
  const Strings options = measuring_options(run.measured.environment, metric);
  if (is_shared)
    return shared_line("bisect", shared_case(run.workload_files, name), stacks, options,
                       run.provenance);
  Strings words = {"perfrepro", "bisect"};
  if (run.provenance.workload_command.empty())
    words.push_back(case_argument(run.workload_files, name));
  const Strings own = {"--project", "--matrix", "--with", "-r", "--requirements"};
  return shell_line(words + stacks + options + options_among(run.provenance, own) +
                    command_ending(run.provenance));
}

std::string reproducing_command(const Outcome& outcome, const Overview& overview) {
  if (const Comparison* comparison = outcome.comparison) {
    const SharedStacks stacks = shared_stacks(*comparison);
    if (comparison->workloads)
      return line_for_two_workloads(*comparison, *outcome.compared, stacks) + stacks.comment;
    return shared_line("compare", shared_case(comparison->workload_files, outcome.case_name),
                       {stacks.base, stacks.candidate},
                       measuring_options(comparison->candidate.environment, comparison->metric),
                       comparison->provenance) +
           stacks.comment;
  }
  const MeasuredStack& stack = *overview.columns[outcome.column].stack;
  const auto& limits = outcome.judged->limits;
  return shared_line(
      "run", shared_case(outcome.run->workload_files, outcome.case_name),
      {"--stack", portable_stack(stack)},
      measuring_options(stack.environment, limits.empty() ? Metric::wall : limits[0].metric),
      outcome.run->provenance);
}

std::string reproducing_command(const Bisection& bisection) {
  if (!bisection.ends || bisection.case_name.empty()) return {};
  const Comparison& ends = *bisection.ends;
  return shared_line("bisect", shared_case(ends.workload_files, bisection.case_name),
                     {portable_stack(ends.base), portable_stack(ends.candidate)},
                     measuring_options(ends.candidate.environment, ends.metric),
                     bisection.provenance);
}

}  // namespace perfrepro

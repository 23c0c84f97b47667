#include "report/reduction_files.hpp"

#include <fmt/format.h>

#include "model/stack_text.hpp"
#include "ops/profile/op_names.hpp"
#include "report/python_text.hpp"
#include "report/sharing.hpp"
#include "report/summary.hpp"
#include "report/terminal.hpp"
#include "support/units.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// The two stacks as anyone can install them, with only the packages that the repro loads.
std::pair<StringMap, StringMap> installable_keys(const ReducedRepro& repro,
                                                 const Comparison& pair) {
  const auto installable = [&](const MeasuredStack& side) {
    StackParts parts = split_stack(portable_stack(side));
    for (const auto& [key, value] : side.environment.stack_keys()) {
      if (!parts.head.empty() && is_version_key(key)) parts.keys.emplace(key, value);
    }
    for (auto key = parts.keys.begin(); key != parts.keys.end();) {
      const bool is_users =
          key->first == "label" || starts_with(key->first, "git") ||
          starts_with(key->first, kPackagePrefix) ||
          (starts_with(key->first, "env.") && side.environment.settings.count(key->first) == 0);
      key = is_users ? parts.keys.erase(key) : std::next(key);
    }
    for (const auto& package : repro.packages) {
      if (const std::string version = lookup(side.environment.packages, package); !version.empty())
        parts.keys[kPackagePrefix + package] = Version(version).text();
    }
    // A bisection holds Python still, and a stack that names it is refused for C++.
    if (!repro.cpp.empty()) parts.keys.erase("python");
    return parts.keys;
  };
  return {installable(pair.base), installable(pair.candidate)};
}

std::string stack_of(const StringMap& keys) {
  return keys.empty() ? std::string(kCurrentStack) : join_stack({"", keys});
}

/// Where packages or settings are the cause, it names only those. They are then set on the stack
/// that is tested, which makes a controlled pair with whatever torch that has.
std::string base_of_test(const ReducedRepro& repro) {
  const auto [good, bad] = installable_keys(repro, repro.pair());
  StringMap changes;
  for (const auto& key : differing_keys(good, bad)) {
    changes[key] = lookup(good.count(key) > 0 ? good : repro.pair().base.environment.settings, key);
    if (changes[key].empty() || is_version_key(key) || key == "python" || key == "source")
      return stack_of(good);
  }
  return stack_of(changes.empty() ? good : changes);
}

std::string cmake_text(const std::string& text) {
  std::string quoted;
  for (const char letter : text) {
    if (includes("\\\"$;", std::string(1, letter))) quoted += '\\';
    quoted += letter;
  }
  return '"' + quoted + '"';
}

std::string cmake_lists(const ReducedRepro& repro, const Strings& subfolders,
                        const std::string& known) {
  const Environment& loaded = repro.comparison().candidate.environment;
  // Otherwise its test would measure whatever happens to be `current`, and not the slowdown.
  const std::string slow_stack =
      repro.comparison().candidate.stack == kCurrentStack
          ? ""
          : fmt::format("  set(PERFREPRO_STACKS {} CACHE STRING \"The stacks to test\")\n",
                        cmake_text(stack_of(installable_keys(repro, repro.comparison()).second)));
  std::string others;
  for (const auto& folder : subfolders) others += "  add_subdirectory(" + folder + ")\n";
  const Strings packages = mapped(repro.packages, cmake_text);
  const std::string with = packages.empty() ? "" : " WITH " + join(packages, " ");
  return fmt::format(
      "if(NOT COMMAND perfrepro_add_repro)\n"
      "  cmake_minimum_required(VERSION 3.25)\n  project({0} CXX)\n  enable_testing()\n"
      "{8}  find_package(perfrepro REQUIRED)\n{1}endif()\n\n"
      "perfrepro_add_repro({0} SOURCES {2} LABELS reduced DEVICE {3}{4}\n"
      "                    SUMMARY {5}\n                    BASE {6}{7})\n",
      repro.name, others, repro.cpp.empty() ? "repro.py" : "repro.cpp",
      loaded.on_gpu()                      ? "cuda"
      : loaded.fact(Fact::threads).empty() ? "cpu"
                                           : "cpu THREADS " + loaded.fact(Fact::threads),
      with, cmake_text(repro.title), cmake_text(base_of_test(repro)),
      known.empty() ? "" : "\n                    KNOWN " + cmake_text(known), slow_stack);
}

std::string first_slow_clause(const ReducedRepro& repro) {
  const Finding* blamed = repro.blamed();
  if (blamed == nullptr) return {};
  return fmt::format("{} {} is the first slow one{}, after {}", blamed->axis,
                     shared_value(blamed->axis, blamed->first_bad),
                     blamed->untested.empty() ? "" : " of those tested",
                     shared_value(blamed->axis, blamed->last_good));
}

std::string cause_sentence(const Explanation& explanation) {
  if (explanation.lead == Explanation::Lead::functions) {
    const ExplainedFunction& function = explanation.functions.at(0);
    if (function.package.empty()) return {};
    // A file's path would be made anonymous, and its module says as much.
    ExplainedFunction shown = function;
    shown.changed_caller = shown.changed_caller.substr(0, shown.changed_caller.find(" ("));
    return fmt::format("{}.{} accounts for {:.0f}% of the difference{}.", shown.module, shown.name,
                       100 * shown.share, where_in_the_code(shown));
  }
  if (explanation.ops.empty()) return {};
  const ExplainedOp& op = explanation.ops[0];
  Strings changes;
  for (const auto& part : op.parts) {
    if (changes.size() < 2 && part.name != op.name && part.change != "same")
      changes.push_back(fmt::format("{} goes from {} to {}", short_kernel_name(part.name),
                                    format_milliseconds(part.base_ms),
                                    format_milliseconds(part.ms)));
  }
  return fmt::format("{} accounts for {:.0f}% of the difference.{}", op.name, 100 * op.share,
                     changes.empty() ? "" : " Inside it, " + join(changes, ", and ") + ".");
}

std::vector<Strings> versions_in_brief(const ReducedRepro& repro) {
  const Environment& base = repro.comparison().base.environment;
  const Environment& candidate = repro.comparison().candidate.environment;
  std::vector<Strings> rows;
  const auto add = [&](const std::string& key, const StringMap Environment::*values) {
    const Strings row =
        shared_row(key, {lookup(base.*values, key), lookup(candidate.*values, key)});
    if (!(row[1] + row[2]).empty()) rows.push_back(row);
  };
  for (const auto& package : repro.packages) add(package, &Environment::packages);
  for (const char* key : {"torch", "cuda", "cudnn", "driver", "gpu", "python", "blas", "onednn",
                          "cpu", "cpu_capability", "threads", "system"})
    add(key, &Environment::facts);
  for (const auto& difference : repro.comparison().differences)
    add(difference.key, &Environment::settings);
  return rows;
}

Strings findings_list(const ReducedRepro& repro, const Reduction& reduction) {
  Strings lines;
  for (const Strings& row : versions_in_brief(repro)) {
    if (row[1] != row[2] && contains(repro.packages + Strings{"torch"}, row[0]))
      lines.push_back(fmt::format("{} went from {} to {}.", row[0], row[1], row[2]));
  }
  if (const std::string cause = cause_sentence(repro.explanation); !cause.empty())
    lines.push_back(cause);
  if (const std::string first = first_slow_clause(repro); !first.empty())
    lines.push_back("By bisection, " + first + ".");
  const Interval& original = find_case(reduction.comparison, reduction.case_name)->ratio.value();
  lines.push_back(fmt::format(
      "It was reduced from a program that is {} slower, and stands for {:.0f}% of its lost time.",
      format_excess(original.estimate), 100 * std::min(repro.share, 1.0)));
  for (const auto& cure : repro.explanation.cures) {
    lines.push_back(fmt::format("With {} it takes {} the time; {}.",
                                cure.python.substr(0, cure.python.find("  #")),
                                format_ratio(cure.ratio.value().estimate), cure.effect));
  }
  if (!repro.known_as.empty()) {
    lines.push_back(fmt::format("perfrepro's catalogue already has this slowdown, as repros/{}.",
                                repro.known_as));
  }
  return lines;
}

/// Its two headings are the fields of PyTorch's form for a bug.
std::string reduced_readme(const ReducedRepro& repro, const Reduction& reduction) {
  const Comparison& comparison = repro.comparison();
  const KnownPaths known({&comparison.base, &comparison.candidate});
  const ComparedCase& compared = comparison.cases.at(0);
  const auto [good, bad] = installable_keys(repro, repro.pair());
  const std::string measured = fmt::format(
      "This program takes {} in the good environment and {} in the slow one. Over {} a side, the "
      "ratio is {}, with a 95% interval of {}.",
      format_milliseconds(compared.base.figure(Metric::wall).value()),
      format_milliseconds(compared.candidate.figure(Metric::wall).value()),
      counted(compared.base.samples.size(), "process"), format_ratio(repro.ratio().estimate),
      interval_cell(repro.ratio()));
  Block bug = paragraph("Describe the bug", measured, 2);
  bug.code = repro.python;
  Block versions{"Versions", {"", "Good", "Slow"}, versions_in_brief(repro)};
  versions.level = 2;
  return to_markdown(
      {paragraph(repro.title + " is " + format_excess(repro.ratio().estimate) + " slower", "", 1),
       bug, anonymous_block({"", {}, {}, findings_list(repro, reduction)}), versions,
       paragraph("",
                 "The program above prints its own time in either environment. To measure both "
                 "with perfrepro, in this folder:"),
       shell_block("",
                   {shell_line({"perfrepro", "compare", ".", stack_of(good), stack_of(bad)})})});
}

std::string repro_clause(const ReducedRepro& repro, const Reduction& reduction) {
  std::string text =
      fmt::format("{} is {} slower by itself, and stands for {:.0f}% of the lost time", repro.title,
                  format_excess(repro.ratio().estimate), 100 * repro.share);
  if (const std::string first = first_slow_clause(repro); !first.empty()) text += "; " + first;
  const ComparedCase* checked =
      repro.check ? find_case(*repro.check, reduction.case_name) : nullptr;
  if (checked != nullptr) {
    text += fmt::format("; on that pair the original is `{}`{}", name_of(checked->verdict),
                        checked->ratio ? ", at " + format_ratio(checked->ratio->estimate) : "");
  }
  return text + (repro.known_as.empty() ? "" : "; the catalogue has it as " + repro.known_as);
}

}  // namespace

StringMap files_of(const Reduction& reduction) {
  const auto& repros = reduction.repros;
  if (repros.empty()) return {};
  if (!reduction.is_offered) return {{"partial.py", repros[0].python}};
  StringMap files;
  Strings subfolders;
  for (std::size_t index = repros.size(); index-- > 0;) {
    const ReducedRepro& repro = repros[index];
    const std::string folder = index == 0 ? "" : repro.name + "/";
    files[folder + "repro.py"] = repro.python;
    if (!repro.cpp.empty()) files[folder + "repro.cpp"] = repro.cpp;
    files[folder + "README.md"] = reduced_readme(repro, reduction);
    files[folder + "CMakeLists.txt"] =
        cmake_lists(repro, index == 0 ? subfolders : Strings{}, reduction.known);
    subfolders.insert(subfolders.begin(), repro.name);
  }
  return files;
}

std::string summarize(const Reduction& reduction, const std::string& folder) {
  if (reduction.case_name.empty()) return "there is no repro: " + summarize(reduction.comparison);
  Strings clauses;
  if (reduction.provenance.interrupted) clauses.emplace_back("interrupted");
  if (reduction.is_offered) {
    clauses.push_back(
        fmt::format("{} holds {}", folder, counted(reduction.repros.size(), "repro")));
  } else {
    clauses.push_back("there is no repro of " + reduction.case_name);
    clauses += reduction.notes;
    if (!reduction.repros.empty())
      clauses.push_back("the smallest program that shows some of it is " +
                        (fs::path(folder) / "partial.py").string());
  }
  for (const auto& repro : reduction.repros) clauses.push_back(repro_clause(repro, reduction));
  return join(clauses, "; ");
}

}  // namespace perfrepro

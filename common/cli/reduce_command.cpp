#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/reduce_bench.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "report/reasons.hpp"
#include "report/reduction_files.hpp"
#include "report/terminal.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

constexpr const char* kReduceOperands = "WORKLOAD BASE CANDIDATE, or BASE CANDIDATE -- COMMAND...";

struct ReduceArguments {
  Strings operands;
  MeasuringOptions measuring;
  std::string folder;
  std::string from;
  std::string known;
  /// Of the first repro. Only `new` gives one.
  std::string name;
  bool skips_bisection = false;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands, kReduceOperands);
    measuring.declare(list);
    measuring.command.declare(list);
    list.text("-o,--output", "DIR", folder, "A new or empty folder for the repro");
    list.text("--from", "RESULT", from, "Go on from a saved `explain` or `compare`");
    list.text("--known", "REASON", known, "Let its test pass while the slowdown lasts");
    list.flag("--no-bisect", skips_bisection, "Do not look for the first slow release");
  }
};

/// Fills in the stacks, the workload and the threads, unless they were given again.
Comparison take_up_saved(ReduceArguments& arguments) {
  const JsonNode file = load_result_file(arguments.from);
  const std::optional<JsonNode> node =
      result_kind(file) == "compare" ? std::optional(file) : file.find("comparison");
  if (!node) throw BadInput(arguments.from + " holds no comparison of two stacks");
  Comparison saved = read_as<Comparison>(*node);
  if (!saved.side_by_side || saved.workloads || saved.metric != Metric::wall || saved.cases.empty())
    throw BadInput(arguments.from + " is not of one workload's wall time, measured side by side");
  Strings& words = arguments.measuring.command.spec.words;
  if (words.empty()) words = saved.provenance.workload_command;
  if (arguments.operands.empty()) {
    const std::string name = workload_of(saved.cases[0].name());
    const std::string path = lookup(saved.workload_files, name);
    if (words.empty()) arguments.operands = {path.empty() ? name : path};
    arguments.operands += {saved.base.stack, saved.candidate.stack};
  }
  int& threads = arguments.measuring.device.threads;
  if (threads == 0) threads = std::atoi(saved.base.environment.fact(Fact::threads).c_str());
  return saved;
}

void require_unused_folder(const fs::path& folder) {
  if (folder.empty()) throw BadInput("reduce needs -o DIR, a folder for the repro");
  std::error_code absent;
  if (fs::exists(folder, absent) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw BadInput(folder.string() + " exists and is not an empty folder; nothing was changed");
  fs::path existing = fs::absolute(folder);
  while (!fs::exists(existing, absent)) existing = existing.parent_path();
  require_writable(existing / "repro.py.new");
}

void write_files(Reduction& reduction, const fs::path& folder) {
  reduction.files.clear();
  for (const auto& entry : files_of(reduction)) {
    const fs::path file = folder / entry.first;
    if (try_to_write_requested("the repro is not whole",
                               [&] { write_file_atomically(file, entry.second); }))
      reduction.files.push_back(file);
  }
}

/// The repros are written first, since a bisection may take long.
void reduce_and_bisect(Reduction& reduction, ReduceBench& bench, const ReduceArguments& arguments) {
  reduce(reduction, bench.tools(reduction.comparison));
  if (!reduction.is_offered) return;
  if (!arguments.name.empty()) reduction.repros.at(0).name = arguments.name;
  write_files(reduction, arguments.folder);
  for (auto& repro : reduction.repros) bench.look_up_in_catalogue(repro);
  for (auto& repro : reduction.repros) {
    if (!arguments.skips_bisection) bench.bisect(repro, reduction);
  }
}

int reduce_command(const CommandLine& typed, const ReduceArguments& given) {
  ReduceArguments arguments = given;
  require_unused_folder(arguments.folder);
  const auto saved = given.from.empty() ? std::nullopt : std::optional(take_up_saved(arguments));
  const MeasuringContext context(typed, arguments.measuring);
  const Strings operands = context.with_command(arguments.operands, 2);
  if (operands.size() != 3) throw BadInput(fmt::format("reduce takes {}", kReduceOperands));
  if (context.metric.value_or(Metric::wall) != Metric::wall)
    throw BadInput("reduce follows wall time; `perfrepro compare` takes the other figures");
  ReduceBench bench(context, context.single_workload(operands[0]), {operands[1], operands[2]});
  Reduction reduction;
  reduction.known = arguments.known;
  reduction.comparison = saved ? *saved : bench.compare();
  if (!saved) context.stamp(reduction.comparison.provenance);
  put_into_words(reduction.comparison);
  print(describe(reduction.comparison, log_level));
  try {
    if (!saved && reduction.comparison.provenance.interrupted) throw Interrupted();
    reduce_and_bisect(reduction, bench, arguments);
  } catch (const Interrupted&) {
    reduction.provenance.interrupted = true;
  } catch (const std::runtime_error& error) {
    reduction.notes.push_back("it stopped early: " + gist_of(error.what()));
  }
  write_files(reduction, arguments.folder);
  context.stamp(reduction.provenance);
  reduction.summary = summarize(reduction, arguments.folder);
  context.save(to_json(reduction));
  for (const auto& note : reduction.is_offered ? reduction.notes : Strings{})
    print("note: " + note + '\n');
  print(reduction.summary + '\n');
  if (reduction.provenance.interrupted) return kExitInterrupted;
  return reduction.is_offered ? 0 : kExitCannotMeasure;
}

}  // namespace

int reduce_saved(const CommandLine& typed, const ProjectOptions& project, const std::string& result,
                 const fs::path& folder) {
  ReduceArguments arguments;
  arguments.measuring.project = project;
  arguments.from = result;
  arguments.folder = folder;
  arguments.name = folder.filename();
  arguments.skips_bisection = true;
  return reduce_command(typed, arguments);
}

Subcommand reduce_subcommand() {
  return subcommand("reduce", "Shrink a slowdown to a repro that is a test, with a report to send",
                    reduce_command);
}

}  // namespace perfrepro

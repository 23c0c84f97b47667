#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/rival_commands.hpp"
#include "model/files/result_json.hpp"
#include "ops/trace/trace.hpp"
#include "report/explanation_text.hpp"
#include "report/reasons.hpp"
#include "report/terminal.hpp"
#include "studies/explain/explain.hpp"
#include "studies/explain/traces.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct ExplainArguments {
  Strings operands;
  MeasuringOptions measuring;
  std::string stack = "current";
  std::string output;
  std::string snippet;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands,
                  "WORKLOAD, then nothing, a STACK, or BASE CANDIDATE; or one or two traces");
    measuring.declare(list);
    measuring.command.declare(list);
    list.text("--stack", "STACK", stack, "The one stack, if none follows WORKLOAD");
    list.output("-o,--output", output, "Also write a bug report, as .md or .html",
                /*is_required=*/false);
    list.output("--snippet", snippet, "Where the snippet goes (default: the cache)",
                /*is_required=*/false);
  }
};

void explain_workload(const MeasuringContext& context, const Workload& workload,
                      const Strings& names, Explanation& explanation) {
  const StackResolver resolver = context.resolver({workload}, names);
  std::vector<Stack> stacks = provide_together(resolver, names);
  const Workloads workloads =
      has_rival_commands(context, names.size()) ? rival_commands(context) : Workloads{workload};
  const std::vector<Side> sides = prepare_sides(context.installation, stacks, workloads);
  for (const auto& side : sides) {
    if (side.subject.fault) side.subject.fault->raise();
  }
  stacks.resize(sides.size(), Stack(stacks[0]));
  show_status(fmt::format("measuring {} on {}", workload.name(), join(names, " and ")));
  explain(
      explanation, sides, context.compare_options({workload}, resolver, stacks[0].device),
      [&](const Workload& any) { return prepare_on_stacks(context.installation, stacks, any); });
  if (explanation.comparison) name_rivals(*explanation.comparison, workloads);
}

void keep_snippet(const Snippet& snippet, const std::string& asked) {
  const fs::path file =
      asked.empty() ? cache_folder() / "snippets" / ("snippet_" + short_hash(snippet.code) + ".py")
                    : fs::path(asked);
  const auto attempt = asked.empty() ? try_to_write : try_to_write_requested;
  const bool is_kept =
      attempt("the snippet was not saved", [&] { write_file_atomically(file, snippet.code); });
  print(is_kept ? fmt::format("the snippet is in {}\n", file.string())
                : "the snippet is:\n" + snippet.code + '\n');
}

void keep_generated_code(CompileRecord& record) {
  if (record.code.empty()) return;
  const fs::path file =
      cache_folder() / "generated" / ("inductor_" + short_hash(record.code) + ".py");
  if (try_to_write("the generated code was not saved",
                   [&] { write_file_atomically(file, record.code); }))
    record.code_file = file;
}

void print_generated_code(const Compilation& compile) {
  const std::string& own = compile.own.code_file;
  const std::string base = compile.base ? compile.base->code_file : "";
  if (own.empty() != base.empty()) {
    print(
        fmt::format("the {}generated code is in {}\n", base.empty() ? "" : "base's ", own + base));
  } else if (own != base) {
    print(fmt::format("to compare the generated code: {}\n", shell_line({"diff", base, own})));
  } else if (!own.empty()) {
    print(fmt::format("both sides generate the same code, which is in {}\n", own));
  }
}

void save_and_print(const MeasuringContext& context, const ExplainArguments& arguments,
                    Explanation& explanation) {
  if (auto& compile = explanation.compile) {
    keep_generated_code(compile->own);
    if (compile->base) keep_generated_code(*compile->base);
  }
  const std::string saved = context.save(to_json(explanation));
  if (explanation.comparison) print(describe(*explanation.comparison, log_level));
  if (explanation.run) print(describe(*explanation.run, log_level));
  print(to_terminal(blocks_of(explanation)));
  if (explanation.compile) print_generated_code(*explanation.compile);
  if (explanation.snippet) keep_snippet(*explanation.snippet, arguments.snippet);
  if (!arguments.output.empty()) {
    Archive archive;
    archive.add(explanation);
    try_to_write_requested("the report was not written", [&] {
      write_report(context, archive,
                   {{}, {}, context.options.metric, context.options.thresholds, {}},
                   arguments.output);
    });
  } else if (!saved.empty() && !explanation.case_name.empty()) {
    print(fmt::format("as a bug report: {}\n",
                      shell_line({context.typed.program, "report", saved, "-o", "report.md"})));
  }
  print(explanation.summary + '\n');
}

int explain_recorded(const MeasuringContext& context, const ExplainArguments& arguments,
                     const Strings& files) {
  if (files.size() > 2) throw BadInput("explain takes one TRACE, or a base's and a candidate's");
  if (!arguments.snippet.empty())
    throw BadInput(
        "nothing is run for a trace, so it has no --snippet; `perfrepro import` makes a replay of "
        "it");
  std::error_code absent;
  for (const auto& file : files) {
    if (!fs::exists(file, absent))
      throw BadInput(fmt::format(
          "there is no trace '{}'; a trace takes no STACK, since nothing is run", file));
  }
  Explanation explanation = explain_traces({files.begin(), files.end()});
  context.stamp(explanation.provenance);
  explanation.summary = summarize(explanation);
  save_and_print(context, arguments, explanation);
  return 0;
}

int explain_command(const CommandLine& typed, const ExplainArguments& arguments) {
  const MeasuringContext context(typed, arguments.measuring);
  const Strings operands = context.with_command(
      arguments.operands, context.names_workload(arguments.operands)
                              ? 0
                              : std::min<std::size_t>(arguments.operands.size(), 2));
  if (operands.empty() || operands.size() > 3)
    throw BadInput(
        "explain takes WORKLOAD, then one STACK or BASE and CANDIDATE; or those stacks and `-- "
        "COMMAND`; or one or two traces");
  if (!arguments.output.empty()) require_report_file(arguments.output);
  if (looks_like_a_trace(operands[0])) return explain_recorded(context, arguments, operands);
  if (context.metric == Metric::memory || context.metric == Metric::first_call)
    throw BadInput(
        "explain follows wall or device time; `perfrepro compare` takes the other figures");
  const Workload workload = context.single_workload(operands[0]);
  Strings names(operands.begin() + 1, operands.end());
  if (names.empty()) names = {arguments.stack};
  std::error_code absent;
  const Declaration& declared = workload.declaration;
  if (!declared.compared.empty()) {
    throw BadInput(fmt::format("{} compares several subjects; explain one of them, as {} in {}",
                               declared.name, declared.compared[0].second,
                               declared.folder.string()));
  }
  const fs::path source = declared.command ? declared.folder / declared.command->script()
                                           : fs::path(declared.sources.at(0));
  if (fs::equivalent(arguments.snippet, source, absent))
    throw BadInput("--snippet would overwrite the workload");

  Explanation explanation;
  std::optional<Fault> fault;
  try {
    fault = fault_of([&] { explain_workload(context, workload, names, explanation); });
  } catch (const Interrupted&) {
    explanation.provenance.interrupted = true;
  }
  if (!explanation.comparison && !explanation.run) {
    explanation.run =
        unjudged_run({names.back()},
                     unmeasured(workload, fault.value_or(Fault{Verdict::skipped, "interrupted"})));
  } else if (fault) {
    explanation.notes.push_back("it stopped early: " + fault->reason);
  }
  context.stamp(explanation.provenance);
  (explanation.run ? explanation.run->provenance : explanation.comparison->provenance) =
      explanation.provenance;
  explanation.run ? put_into_words(*explanation.run) : put_into_words(*explanation.comparison);
  explanation.summary =
      summarize(explanation) + (fault && !explanation.case_name.empty()
                                    ? "; it stopped early: " + gist_of(fault->reason)
                                    : "");
  save_and_print(context, arguments, explanation);

  // With one stack nothing is held to a limit, so --strict has nothing to fail.
  auto verdicts =
      explanation.run ? verdicts_of(*explanation.run) : verdicts_of(*explanation.comparison);
  std::replace(verdicts.begin(), verdicts.end(), Verdict::unchecked, Verdict::pass);
  if (fault) verdicts.push_back(fault->verdict);
  return context.status(verdicts, explanation.provenance);
}

}  // namespace

Subcommand explain_subcommand() {
  return subcommand("explain", "Find the op, the function or the compiled code, and what cures it",
                    explain_command);
}

}  // namespace perfrepro

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/bisect_bench.hpp"
#include "cli/commands.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "report/bisection_text.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct BisectArguments {
  Strings operands;
  MeasuringOptions measuring;
  std::string build;
  bool restart = false;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands, "WORKLOAD GOOD BAD, or GOOD BAD -- COMMAND...");
    measuring.declare(list);
    measuring.command.declare(list);
    list.text("--build", "COMMAND", build,
              "Run this in the checkout of each commit, as in 'make -j'");
    list.flag("--restart", restart, "Forget the comparisons of an interrupted search");
  }
};

void require_something_between(const BisectEnds& ends) {
  const auto& [good, bad] = ends;
  if (good.spec.text == bad.spec.text)
    throw BadInput(
        fmt::format("GOOD and BAD are both {}, so there is nothing between them", good.spec.text));
  const auto is_release = [](const BisectEnd& end) {
    return end.spec.origin == StackSpec::Origin::release && end.spec.file.empty();
  };
  if (is_release(good) && is_release(bad) && Version(bad.torch) < Version(good.torch)) {
    throw BadInput(fmt::format("GOOD must be the older release, and torch {} is newer than {}",
                               good.torch, bad.torch));
  }
}

/// Keeps each comparison in `file`, and takes up those that an interrupted search left there.
void make_resumable(BisectTools& tools, const fs::path& file, bool restart) {
  if (std::error_code absent; fs::exists(file, absent) && !restart) {
    tools.earlier = read_as<std::vector<Comparison>>(load_result_file(file).at("comparisons"));
    progress(fmt::format("resuming an interrupted search after {} (--restart begins anew)",
                         counted(tools.earlier.size(), "comparison")));
  }
  tools.keep = [file, can_resume = true](const std::vector<Comparison>& comparisons) mutable {
    const Json kept = {{"format", 1}, {"comparisons", to_json(comparisons)}};
    can_resume =
        can_resume && try_to_write("the search goes on, but cannot be resumed if it is interrupted",
                                   [&] { write_result_file(file, kept); });
  };
}

void run_search(const MeasuringContext& context, const BisectArguments& arguments,
                Bisection& bisection) {
  Strings stacks(arguments.operands.begin() + 1, arguments.operands.end());
  if (!arguments.build.empty()) {
    if (!any_of(stacks, [](const auto& stack) { return split_stack(stack).keys.count("git") > 0; }))
      throw BadInput("--build is for commits: give GOOD or BAD a git= key");
    for (auto& stack : stacks)
      stack += "," + join_stack({"", {{kBuildKey, stack_value(kBuildKey, arguments.build)}}});
  }
  bisect_workload(context, context.single_workload(arguments.operands[0]), stacks,
                  arguments.restart, bisection);
}

int bisect_command(const CommandLine& typed, const BisectArguments& given) {
  const MeasuringContext context(typed, given.measuring);
  BisectArguments arguments = given;
  arguments.operands = context.with_command(given.operands, 2);
  if (arguments.operands.size() != 3)
    throw BadInput("bisect takes WORKLOAD GOOD BAD, or GOOD BAD -- COMMAND...");
  Bisection bisection;
  int status = kExitCannotMeasure;
  try {
    run_search(context, arguments, bisection);
    if (!bisection.first_bad.empty()) status = 0;
    if (exit_status(verdicts_of(*bisection.ends), /*strict=*/false) == kExitSkipped)
      status = kExitSkipped;
  } catch (const Interrupted&) {
    bisection.provenance.interrupted = true;
    bisection.summary = "interrupted: the same command goes on from here";
    status = kExitInterrupted;
  } catch (const CannotRunHere& error) {
    bisection.summary = std::string("nothing was measured: ") + error.what();
    status = kExitSkipped;
  } catch (const CannotMeasure& error) {
    progress(error.what());
    bisection.summary = "nothing is blamed: " + gist_of(error.what());
  }
  context.stamp(bisection.provenance);
  context.save(to_json(bisection));
  print(describe(bisection, log_level) + advise(bisection, context.invocation()) +
        bisection.summary + '\n');
  return status;
}

}  // namespace

void bisect_workload(const MeasuringContext& context, const Workload& workload,
                     const Strings& stacks, bool restarts, Bisection& bisection) {
  BisectBench bench(context, workload, stacks);
  require_something_between(bench.ends());
  BisectTools tools = bench.tools();
  const fs::path unfinished = cache_folder() / "bisect" / (bench.identity() + ".json");
  make_resumable(tools, unfinished, restarts);
  if (!tools.earlier.empty()) bench.judge_by(tools.earlier[0].metric);
  tools.on_plan = [&](const SearchPlan& plan) {
    bench.expect(plan);
    print(describe(plan));
  };
  tools.on_point = [&](const BisectPoint& point) { print(describe(point, bisection)); };
  print("plan: compare GOOD and BAD, to see the slowdown and what they load; " +
        bench.cost_of_ends() + '\n');
  bisect(bench.ends(), tools, bisection);
  for (auto& finding : bisection.findings) bench.add_commits(finding);
  put_into_words(bisection);
  std::error_code absent;
  fs::remove(unfinished, absent);
}

Subcommand bisect_subcommand() {
  return subcommand("bisect", "Find the package, release or commit that brought BAD's slowdown",
                    bisect_command);
}

}  // namespace perfrepro

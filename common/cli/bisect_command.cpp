#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "machine/host.hpp"
#include "report/reasons.hpp"
#include "report/terminal.hpp"
#include "studies/bisect.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct BisectArguments {
  Strings operands;
  MeasuringOptions measuring;
  bool restart = false;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands, "WORKLOAD GOOD BAD, or GOOD BAD -- COMMAND...");
    measuring.declare(list);
    measuring.command.declare(list);
    list.flag("--restart", restart, "Forget the points of an interrupted search");
  }
};

/// Where an unfinished search is kept. Anything that could change its points is in the name.
fs::path unfinished_file(const MeasuringContext& context, const Workload& workload,
                         const std::vector<StackPlan>& ends, const ReleaseAxis& axis,
                         const StackResolver& resolver) {
  Strings identity = workload.cases;
  for (const auto& source : workload.declaration.sources) identity.push_back(read_file(source));
  for (const auto& file : workload.declaration.requirements) identity.push_back(read_file(file));
  if (const auto& command = workload.declaration.command) {
    identity.insert(identity.end(),
                    {shell_line(command->words), workload.path, command->steps,
                     try_read_file(workload.declaration.folder / command->script()).value_or("")});
  }
  identity.push_back(join(workload.declaration.python_packages, " "));
  identity.push_back(fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {}", workload.name(), ends[0].spec.text, ends[1].spec.text,
      axis.stack_for(axis.releases.front()), axis.releases.back(), ends[1].device.text(),
      context.options.device.threads, context.options.metric, context.tolerance.value_or(0),
      cpu_model(), resolver.gpu() ? resolver.gpu()->name : ""));
  if (context.options.calls > 0) identity.push_back(std::to_string(context.options.calls));
  return cache_folder() / "bisect" / (short_hash(join(identity, "\n")) + ".json");
}

void search_releases(const MeasuringContext& context, const BisectArguments& arguments,
                     Bisection& bisection) {
  const Strings& operands = arguments.operands;
  const Workload workload = context.single_workload(operands[0]);
  const StackResolver resolver = context.resolver({workload}, {operands[1], operands[2]});
  const auto ends = resolver.plan_together({operands[1], operands[2]});
  const ReleaseAxis axis = axis_between(ends[0], ends[1], resolver);
  const StackResolver on_that_device(context.installation, ends[1].device);
  const auto plan_of = [&](const std::string& release) {
    if (release == axis.releases.front()) return ends[0];
    return release == axis.releases.back() ? ends[1] : on_that_device.plan(axis.stack_for(release));
  };

  const fs::path unfinished = unfinished_file(context, workload, ends, axis, resolver);
  std::error_code absent;
  if (fs::exists(unfinished, absent) && !arguments.restart) {
    progress("resuming an interrupted search (--restart begins anew)");
    bisection = read_bisection(JsonNode::load(unfinished));
  }
  progress(fmt::format("{} between {} {} and {}", counted(axis.releases.size() - 2, "release"),
                       axis.key, axis.releases.front(), axis.releases.back()));
  BisectTools tools;
  tools.compare = [&](const auto& base, const auto& candidate, const Strings& cases,
                      const auto& is_settled) {
    Workload narrowed = workload;
    if (!cases.empty()) narrowed.cases = cases;
    Comparison comparison =
        compare_plans(context, resolver, narrowed, plan_of(base), plan_of(candidate), is_settled);
    put_into_words(comparison);
    return comparison;
  };
  bool can_resume = true;
  tools.on_progress = [&](const Bisection& so_far) {
    can_resume =
        can_resume && try_to_write("the search goes on, but cannot be resumed if it is interrupted",
                                   [&] { write_json_file(unfinished, to_json(so_far)); });
  };
  tools.on_point = [&](const BisectPoint& point) { print(describe(point, bisection)); };
  continue_bisection(bisection, axis, tools);
  put_into_words(bisection);
  fs::remove(unfinished, absent);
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
    search_releases(context, arguments, bisection);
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
    bisection.summary = "no release is named: " + first_line(error.what());
  }
  context.stamp(bisection.provenance);
  context.save(to_json(bisection));
  print(describe(bisection) + bisection.summary + '\n');
  return status;
}

}  // namespace

Subcommand bisect_subcommand() {
  return subcommand("bisect", "Find the release that brought BAD's slowdown", bisect_command);
}

}  // namespace perfrepro

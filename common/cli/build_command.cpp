#include <fmt/format.h>

#include "cli/commands.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

int build_command(const Context& context) {
  const Arguments& arguments = context.arguments;
  const Workloads workloads = context.workloads(arguments.operands);
  const StackResolver resolver = context.resolver({}, {arguments.stack});
  std::optional<Stack> stack;
  try {
    stack = provide_stack(resolver, resolver.plan(arguments.stack));
  } catch (const CannotRunHere& error) {
    // Not a failure: a matrix is built as a whole on machines that can run only part of it.
    print(fmt::format("{} is skipped: {}\n", arguments.stack, error.what()));
    return 0;
  }
  int status = 0;
  for (const auto& program :
       prepare_programs(context.installation, *stack, workloads, arguments.force)) {
    if (program.fault) {
      progress(fmt::format("{}: {}: {}", program.workload.name(), name_of(program.fault->verdict),
                           program.fault->reason));
      if (program.fault->verdict == Verdict::error) status = kExitCannotMeasure;
      continue;
    }
    // A Python file or a replay file has no program of its own.
    if (program.executable.empty()) continue;
    fs::path shown = program.executable;
    if (!arguments.link_into.empty()) {
      shown = fs::path(arguments.link_into) / program.executable.filename();
      fs::create_directories(shown.parent_path());
      if (fs::is_symlink(shown)) fs::remove(shown);
      fs::create_symlink(program.executable, shown);
    }
    print(shown.string() + '\n');
  }
  return status;
}

}  // namespace perfrepro

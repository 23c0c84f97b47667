#pragma once

#include <functional>

#include "cli/context.hpp"
#include "model/files/archive.hpp"
#include "studies/run.hpp"

/// Each returns the exit status.
namespace perfrepro {

int list_command(const Context& context);
int run_command_line(const Context& context);
int record_command(const Context& context);
int compare_command(const Context& context);
int bisect_command(const Context& context);
int explain_command(const Context& context);
int import_command(const Context& context);
int report_command(const Context& context);
int stacks_command(const Context& context);
int build_command(const Context& context);
int new_command(const Context& context);

/// Provides --stack, builds the workloads and runs them. A stack that cannot be had gives a result
/// too, with the reason on each case.
RunResult measure_workloads(const Context& context, const Workloads& workloads,
                            const ThresholdStore& store, RunOptions options);

/// Installs both stacks, builds the workload for each and compares them side by side.
Comparison compare_plans(const Context& context, const StackResolver& resolver,
                         const Workload& workload, const StackPlan& base_plan,
                         const StackPlan& candidate_plan,
                         const std::function<bool(const ComparedCase&)>& is_settled = {});

/// Throws BadInput unless a report can be written there.
void require_report_file(const std::string& file);
/// Into --output.
void write_report(const Context& context, const Archive& archive);

/// Installs a stack, and passes on what its plan has to say.
Stack provide_stack(const StackResolver& resolver, const StackPlan& plan);

}  // namespace perfrepro

#pragma once

#include <functional>
#include <string>

#include "cli/measuring_context.hpp"
#include "cli/output.hpp"
#include "report/overview.hpp"
#include "studies/run.hpp"
#include "workloads/prepare.hpp"

namespace perfrepro {

Subcommand run_subcommand();
Subcommand record_subcommand();
Subcommand compare_subcommand();
Subcommand bisect_subcommand();
Subcommand explain_subcommand();
Subcommand reduce_subcommand();
Subcommand sweep_subcommand();
Subcommand list_subcommand();
Subcommand import_subcommand();
Subcommand stacks_subcommand();
Subcommand build_subcommand();
Subcommand history_subcommand();
Subcommand report_subcommand();
Subcommand new_subcommand();

// The parts of one command that another uses.

/// Is told the name of each case before it is measured.
using OnCase = std::function<void(const std::string&)>;

/// Provides the stack, builds the workloads and runs them. A stack that is not available gives a
/// result too, with the reason on each case.
RunResult measure_workloads(const MeasuringContext& context, const std::string& stack_name,
                            const Workloads& workloads, const ThresholdStore& store,
                            RunOptions options, const OnCase& on_case = {});

/// `stacks` are GOOD and BAD. After an exception `bisection` still holds what was found.
void bisect_workload(const MeasuringContext& context, const Workload& workload,
                     const Strings& stacks, bool restarts, Bisection& bisection);

/// `reduce --from RESULT --no-bisect`, for a repro that is named after its folder. Returns the exit
/// status.
int reduce_saved(const CommandLine& typed, const ProjectOptions& project, const std::string& result,
                 const fs::path& folder);

/// Names on standard error the files that it leaves out.
Archive archive_of(const ArchiveOptions& options);
fs::path acceptances_file(const Context& context, const ArchiveOptions& options);
Overview overview_of(const Context& context, const Archive& archive, const ArchiveOptions& options);

/// Holds the HTML reports' template, style and scripts.
fs::path page_folder(const Context& context);
/// Throws BadInput unless a report can be written there.
void require_report_file(const std::string& file);
void write_report(const Context& context, const Archive& archive, const ArchiveOptions& options,
                  const std::string& file);

}  // namespace perfrepro

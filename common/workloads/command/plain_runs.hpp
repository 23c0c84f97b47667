#pragma once

#include "workloads/command/figure.hpp"
#include "workloads/command/run.hpp"

/// A command that is measured from outside: timed whole, or by a figure that it prints.
namespace perfrepro {

/// Throws CannotMeasure if it fails, or if it has not ended within its timeout.
void await_end(CommandRun& run, const CommandSpec& spec);

/// At least `fewest` runs, in milliseconds. A quick command is run several times.
Numbers time_runs(const CommandLaunch& launch, const protocol::Setup& setup, std::size_t fewest);

/// In milliseconds, without the first of several. Unless the command ends, it returns once it has
/// enough, and at least `asked` of them over `least_seconds`.
Numbers read_figures(CommandRun& run, const CommandSpec& spec, std::size_t asked,
                     double least_seconds = 1);
/// How many of them it takes for their mean to come within `tolerance` of the mean of all.
std::size_t figures_needed(const Numbers& figures, double tolerance);

protocol::Sampled whole_sample(const Numbers& times, const std::string& remark);
protocol::Sampled figure_sample(const Numbers& figures, const CommandSpec& spec);

}  // namespace perfrepro

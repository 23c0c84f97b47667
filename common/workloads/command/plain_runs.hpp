#pragma once

#include "workloads/command/figure.hpp"
#include "workloads/command/run.hpp"

/// A command that is measured from outside: timed whole, or by a figure that it prints.
namespace perfrepro {

/// Throws CannotMeasure if it fails, or if it has not ended within its timeout.
void await_end(CommandRun& run, const CommandSpec& spec);

/// At least `fewest` runs, in milliseconds. A quick command is run several times.
Numbers time_runs(const CommandLaunch& launch, const protocol::Setup& setup, std::size_t fewest,
                  double stretch);

/// In milliseconds, without the first of several. It returns once it has enough, and at least
/// `asked`.
Numbers read_figures(CommandRun& run, const CommandSpec& spec, std::size_t asked);

protocol::Sampled whole_sample(const Numbers& times, const std::string& remark);
protocol::Sampled figure_sample(const Numbers& figures, const CommandSpec& spec);

}  // namespace perfrepro

#pragma once

#include "support/statistics.hpp"
#include "workloads/command/run.hpp"

/// A command that is timed whole, from outside.
namespace perfrepro {

/// Throws CannotMeasure if it fails, or if it has not ended within its timeout.
void await_end(CommandRun& run, const CommandSpec& spec);

/// At least `fewest` runs, in milliseconds. A quick command is run several times.
Numbers time_runs(const CommandLaunch& launch, const protocol::Setup& setup, std::size_t fewest);

protocol::Sampled sample_of_values(const Numbers& values, const std::string& remark);
protocol::Sampled whole_sample(const Numbers& times, const std::string& remark);

}  // namespace perfrepro

#pragma once

#include "cli/commands.hpp"

/// Two commands with `--versus` between them.
namespace perfrepro {

/// After two stacks, that word is an option of the user's own command.
bool has_rival_commands(const MeasuringContext& context, std::size_t stacks);

/// Both get one name, so that the cases which they turn out to have are paired by theirs.
Workloads rival_commands(const MeasuringContext& context);

/// Each workload on each stack.
std::vector<Side> prepare_sides(const Installation& installation, const std::vector<Stack>& stacks,
                                const Workloads& workloads);
/// Does nothing for one workload.
void name_rivals(Comparison& comparison, const Workloads& rivals);

}  // namespace perfrepro

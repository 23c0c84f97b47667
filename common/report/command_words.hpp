#pragma once

#include "model/result.hpp"

/// Parts of the command that made a result, for a command that is to repeat it.
namespace perfrepro {

/// The options with these names, each followed by its value. Those after `--` are the workload's.
Strings options_among(const Provenance& provenance, const Strings& names);

/// For a command as the workload, what must end the line: its own options, `--` and its words.
/// Empty for any other workload.
Strings command_ending(const Provenance& provenance);

/// Arguments of perfrepro, with only what is plainly harmless of the commands after `--` and
/// `--serve`.
Strings with_shared_command(const Strings& arguments);

}  // namespace perfrepro

#pragma once

#include <string>

#include "report/overview.hpp"

/// Turns what a result says of one machine into what a stranger may read and can use.
namespace perfrepro {

/// Drops the folders from paths, and this machine's user and host names.
std::string anonymous(const std::string& text);

/// The stack as anyone can install it: `current` and paths become the releases that were loaded.
std::string portable_stack(const MeasuredStack& stack);

/// The command that measures an outcome's case again on another machine.
std::string reproducing_command(const Outcome& outcome, const Overview& overview);
std::string reproducing_command(const Bisection& bisection);

}  // namespace perfrepro

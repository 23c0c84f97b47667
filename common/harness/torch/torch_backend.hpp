#pragma once

#include "trial.hpp"

namespace perfrepro::detail {

/// Drives the cases that this program registered.
int run_repro(int argc, char** argv, const char* repro_name);

/// For the replay program, whose name and cases are known only when it starts.
void rename_repro(const char* name);
void add_case(const std::string& name, std::function<void(Test&, Trial&)> define);

}  // namespace perfrepro::detail

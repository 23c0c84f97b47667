#pragma once

#include "perfrepro/detail/backend.hpp"

namespace perfrepro::detail {

/// Drives the cases that this program registered.
int run_repro(int argc, char** argv, const char* repro_name);

}  // namespace perfrepro::detail

#pragma once

#include "perfrepro/detail/backend.hpp"

namespace perfrepro {

/// The repro as an ordinary Google Benchmark program, or with --check a GoogleTest one.
int run_standalone(int argc, char** argv, detail::Backend& backend);

}  // namespace perfrepro

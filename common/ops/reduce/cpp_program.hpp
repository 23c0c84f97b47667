#pragma once

#include "ops/reduce/fragment.hpp"

namespace perfrepro {

/// The source of a repro with the case `op`. Nothing unless all of the fragment is ATen's.
std::optional<std::string> cpp_program(const Fragment& fragment, bool on_gpu);

}  // namespace perfrepro

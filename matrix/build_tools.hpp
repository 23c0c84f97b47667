#pragma once

#include <string>

#include "matrix/installation.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// Something must be compiled, and this machine lacks a tool for that.
class MissingBuildTools : public CannotMeasure {
 public:
  using CannotMeasure::CannotMeasure;
};

/// "needs tools that are not on PATH ...", with how to get what is missing. It is empty
/// if CMake, a build program and a C++ compiler are all there.
std::string missing_build_tools(const Installation& installation);

/// Runs cmake/scripts/<script>.cmake. Throws BadInput with CMake's message if it fails.
void run_cmake_script(const Installation& installation, const std::string& script,
                      const StringMap& variables);

}  // namespace perfrepro

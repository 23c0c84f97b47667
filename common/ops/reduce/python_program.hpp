#pragma once

#include "ops/reduce/fragment.hpp"

namespace perfrepro {

struct ProgramSetting {
  std::string device;
  std::string threads;
  /// Lines for its opening comment.
  Strings remarks = {};
  bool prints_result = false;
};

/// A program that needs only torch or the fragment's library, prints its time, and is also a
/// workload with the case `op`.
std::string python_program(const Fragment& fragment, const ProgramSetting& setting);

/// A workload with the cases `op0`, `op1` and so on. One that cannot run is skipped.
std::string python_cases(const std::vector<Fragment>& fragments, const ProgramSetting& setting);

/// The `n`th call's length is the shortest plus this times `n`, modulo their range. It is prime, so
/// all lengths come up, and any few calls are spread over them.
constexpr int kLengthStep = 7919;

}  // namespace perfrepro

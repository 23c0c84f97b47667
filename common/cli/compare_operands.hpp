#pragma once

#include <string>

namespace perfrepro {

/// WORKLOAD[@STACK].
struct SubjectOperand {
  std::string workload;
  std::string stack;
};

/// Splits at the first '@' that is not in the name of an existing file or folder.
SubjectOperand split_subject(const std::string& operand);

/// Whether an operand of `compare` is meant as a saved result. A replay file is JSON too.
bool names_saved_result(const std::string& operand);

}  // namespace perfrepro

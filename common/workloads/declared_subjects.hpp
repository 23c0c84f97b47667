#pragma once

#include <string>
#include <vector>

#include "model/stack_text.hpp"
#include "workloads/workload.hpp"

namespace perfrepro {

/// WORKLOAD[@STACK].
struct SubjectOperand {
  std::string workload;
  std::string stack;
};

/// Splits at the first '@' that is not in the name of an existing file or folder.
SubjectOperand split_subject(const std::string& operand,
                             const std::string& default_stack = kCurrentStack);

/// One case of a repro that was declared with COMPARE.
struct DeclaredSubject {
  std::string case_name;
  Workload workload;
  /// Empty if it follows the stack that the repro is run on.
  std::string stack;
};

/// In the order of the declaration. Throws BadInput for a workload that does not exist.
std::vector<DeclaredSubject> subjects_of(const Installation& installation,
                                         const Declaration& declared);

}  // namespace perfrepro

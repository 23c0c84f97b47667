#pragma once

#include "model/explanation.hpp"
#include "report/document.hpp"

/// The parts of an explanation that are about Python's functions and torch.compile.
namespace perfrepro {

/// "tidy (train.py:10)", "unique (numpy/lib/arraysetops.py:138), in a DataLoader worker".
std::string function_title(const ExplainedFunction& function);
/// Goes on from a clause about the function: its slowest callee, and a caller that was rewritten.
std::string where_in_the_code(const ExplainedFunction& function);

/// `of_what` ends the title, as in "in train/step".
Block functions_block(const Explanation& explanation, const std::string& of_what);

Document compile_blocks(const Compilation& compile);

/// The events that the base lacks, or with one stack all of them, as clauses of a summary.
Strings compile_findings(const Compilation& compile);

}  // namespace perfrepro

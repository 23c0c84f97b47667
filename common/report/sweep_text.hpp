#pragma once

#include "model/sweep.hpp"
#include "report/advice.hpp"
#include "support/files.hpp"

/// A sweep in words, for a terminal and for the views that share them.
namespace perfrepro {

/// "is 20.9 times slower (18.2x to 23.5x)", "crashes".
std::string what_happens(const SweepFinding& finding);
/// Which of the op's cases it holds for, and where their time goes.
std::string likely_cause(const SweepFinding& finding);

/// The answer in one line, without the stacks' names.
std::string summarize(const Sweep& sweep);
/// What the findings leave unsaid: cases that did not run, or that stayed in doubt.
Strings remarks_on(const Sweep& sweep);

/// In a sweep's folder.
fs::path snippet_file_of(const SweepFinding& finding);
fs::path bug_report_file_of(const SweepFinding& finding);

std::string describe(const Sweep& sweep);
/// The commands that follow up on the worst finding.
std::string advise(const Sweep& sweep, const Invocation& invocation, const fs::path& folder);

}  // namespace perfrepro

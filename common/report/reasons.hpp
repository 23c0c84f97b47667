#pragma once

#include "model/result.hpp"

/// Judging leaves causes and figures in a result. These add the sentences that the result file and
/// every view then carry: each case's reason, and the summary. A reason that is there stays.
namespace perfrepro {

void put_into_words(RunResult& result);
void put_into_words(Comparison& comparison);

/// How the candidate's outputs differ, or the empty string.
std::string describe_change(const OutputChange& change, const Outputs& base,
                            const Outputs& candidate);

}  // namespace perfrepro

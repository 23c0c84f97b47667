#pragma once

#include "model/result.hpp"

/// The answer in one line, which a command prints last.
namespace perfrepro {

std::string summarize(const RunResult& result);
std::string summarize(const Comparison& comparison);

/// Adds a clause on the case that changed the most, if any is `slower`, or `faster`.
void add_change(Strings& clauses, const Comparison& comparison, Verdict verdict);

/// Orders cases by how much attention they need. It is the severity of the verdict, and then the
/// estimate over its limit or over the base.
using Urgency = std::pair<int, double>;
Urgency urgency_of(const RunCase& judged);
Urgency urgency_of(const ComparedCase& compared);

/// "wall time", or over calls "mean wall time". On a CPU, device time is "CPU time".
std::string words_for(Metric metric, const Environment& loaded,
                      Statistic statistic = Statistic::typical);

}  // namespace perfrepro

#pragma once

#include "report/overview.hpp"

/// The steps and drifts in an overview's histories.
namespace perfrepro {

/// Moves the outcomes of cases that no longer run to `retired`: those that have missed a week, and
/// three of their usual intervals, while others went on.
void put_retired_aside(Overview& overview);

void find_changes(Overview& overview, const HistoryRule& rule);

const char* name_of(ChangePoint::Kind kind);
const char* name_of(ChangeStatus status);

/// "on 2026-01-15", or for a drift "from 2026-01-02 to 2026-01-15".
std::string when_in_words(const Change& change);
/// What differed, on one line.
std::string differences_in_words(const Change& change);
/// "conv2d/forward got 30% slower on 2026-01-15".
std::string change_in_words(const Change& change, Metric metric);

std::size_t count_unanswered(const std::vector<Change>& changes);

}  // namespace perfrepro

#pragma once

#include "report/overview.hpp"
#include "support/json.hpp"

/// What `perfrepro history` prints and writes.
namespace perfrepro {

/// Those with enough runs to show a change.
std::size_t count_judged_histories(const Overview& overview);

std::string describe_history(const Overview& overview);
std::string summarize_history(const Overview& overview);
Json history_json(const Overview& overview, const Provenance& provenance);

}  // namespace perfrepro

#pragma once

#include <functional>

#include "report/document.hpp"
#include "report/overview.hpp"

/// What `perfrepro history` prints and writes.
namespace perfrepro {

/// Those with enough runs to show a change.
std::size_t count_judged_histories(const Overview& overview);

Block changes_table(const std::vector<Change>& changes,
                    const std::function<std::string(std::size_t)>& name_of_column);
std::string describe_history(const Overview& overview);
std::string summarize_history(const Overview& overview);
Json history_json(const Overview& overview, const Provenance& provenance);

}  // namespace perfrepro

#pragma once

#include <string>

#include "model/bisection.hpp"
#include "report/document.hpp"
#include "studies/bisect/bisect.hpp"

/// A bisection in words.
namespace perfrepro {

/// Gives it its summary, and notes on what it leaves open.
void put_into_words(Bisection& bisection);

/// These two are printed as the search goes on.
std::string describe(const SearchPlan& plan);
std::string describe(const BisectPoint& point, const Bisection& bisection);

/// These leave out the summary, which the command prints last.
Document blocks_of(const Bisection& bisection);
std::string describe(const Bisection& bisection, Detail detail = Detail::full);

}  // namespace perfrepro

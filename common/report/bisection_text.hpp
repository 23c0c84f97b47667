#pragma once

#include <string>

#include "model/bisection.hpp"
#include "studies/bisect/bisect.hpp"

/// A bisection in words.
namespace perfrepro {

/// Gives it its summary, and notes on what it leaves open.
void put_into_words(Bisection& bisection);

/// These two are printed as the search goes on.
std::string describe(const SearchPlan& plan);
std::string describe(const BisectPoint& point, const Bisection& bisection);

/// All but the summary, which the command prints last.
std::string describe(const Bisection& bisection);

std::string points_by_version(const Bisection& bisection);
/// What undoes the slowdown on BAD, and how well; empty if nothing is known to.
std::string pin_lines(const Bisection& bisection);

}  // namespace perfrepro

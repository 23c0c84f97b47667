#pragma once

#include <string>

#include "model/result.hpp"

/// The tags from which CTest makes CDash measurements. A measurement's name is its history's key.
namespace perfrepro {

/// Whether CTest is collecting measurements, as it does for `ctest -S`, `-D` and `-T`.
bool is_in_dashboard();

std::string ctest_tags(const RunResult& result);
std::string ctest_tags(const Comparison& comparison);

/// Breaks up anything in ordinary output that CTest would take for a tag.
std::string without_ctest_tags(const std::string& text);

}  // namespace perfrepro

#pragma once

#include <string>

#include "model/sweep.hpp"
#include "report/overview.hpp"

/// A test's output in a dashboard, with the tags from which CTest makes CDash's details and
/// measurements. A measurement's name is its history's key.
namespace perfrepro {

/// Whether CTest is collecting measurements, as it does for `ctest -S`, `-D` and `-T`.
bool is_in_dashboard();

/// The measurements, with no line ends: CTest would leave a blank line for each.
std::string ctest_tags(const RunResult& result);
std::string ctest_tags(const Comparison& comparison);
std::string ctest_tags(const std::vector<Change>& changes);
std::string ctest_tags(const Sweep& sweep);

/// All that a test prints: the summary, the body, and then the tags, with the summary as details.
std::string ctest_output(const std::string& tags, const std::string& summary,
                         const std::string& body);

/// Ordinary output, fit for sharing, and with nothing that CTest would take for a tag.
std::string for_dashboard(const std::string& text);

}  // namespace perfrepro

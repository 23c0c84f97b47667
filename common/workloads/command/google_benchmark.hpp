#pragma once

#include "model/timeline.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

/// Google Benchmark takes each of its flags from the environment too, so a program that is built on
/// it needs no option, and is known by the report that it leaves.
namespace perfrepro {

/// With no names, it runs all its benchmarks.
StringMap google_benchmark_variables(const fs::path& report, const Strings& only);

/// Its benchmarks as those of a suite. Empty if the file is not such a report.
Timeline read_google_benchmarks(const std::string& report);

}  // namespace perfrepro

#pragma once

#include "model/sweep.hpp"
#include "support/files.hpp"

/// The views of a sweep that are meant for sharing. They name no path, user or host.
namespace perfrepro {

/// Markdown for an issue tracker, which needs nothing of perfrepro.
std::string bug_report(const Sweep& sweep, const SweepFinding& finding);

/// Not the repro's name, which may be that of a standard module, as `copy` is.
constexpr const char* kSnippetOfRepro = "snippet.py";

/// The README of the repro that a finding becomes.
std::string repro_readme(const Sweep& sweep, const SweepFinding& finding, const std::string& name);

std::string markdown_report(const Sweep& sweep);
std::string html_report(const Sweep& sweep, const fs::path& page_folder);

}  // namespace perfrepro

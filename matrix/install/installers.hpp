#pragma once

#include "model/package_source.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

/// uv and pip, set up to write nothing outside perfrepro's cache.
namespace perfrepro {

/// python3's own pip, or else pip run by uv. Throws CannotMeasure if there is neither.
Command pip_command(const Strings& arguments);

/// The uv on PATH if that is recent, or else one that pip puts into the cache. Throws
/// CannotMeasure.
const fs::path& uv_program();

/// `uv pip ARGUMENTS`, with the indexes, certificates and proxy of pip's configuration, which uv
/// does not read. An `index` that is an address takes the place of pip's own, or with `is_extra`
/// comes beside it, as a folder of wheels always does.
Command uv_pip_command(const Strings& arguments, const std::string& index = "",
                       bool is_extra = false);

/// From what `pip config list` has printed. Variables win over `install`, and that over `global`.
StringMap pip_options_in(const std::string& configuration);
StringMap uv_variables_for(const StringMap& options);

/// Environments hold hard links or copies, so none of them needs uv's downloads.
void clean_uv_cache();

/// The names of the wheels in `index`, if that is a plain folder of them.
Strings wheels_in(const std::string& index);

bool has_installer(PackageSource source);

/// "3.11" for the python3 on PATH; empty if there is none.
const std::string& host_python_version();

/// Throws CannotMeasure with `what` and the last words of a program that failed.
void require_success(const Completed& completed, const std::string& what);

}  // namespace perfrepro

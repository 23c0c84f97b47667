#pragma once

#include <optional>

#include "model/package_source.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

/// micromamba and pip, set up to write nothing outside perfrepro's cache.
namespace perfrepro {

/// Nothing if micromamba is not installed. The channel is conda-forge alone.
std::optional<Command> micromamba_command(const Strings& arguments);

/// How to start a Python that can import pip: python3, or one from uv. Empty if there is neither.
Strings python_with_pip();

/// With no `launcher`, python3's own pip or pip run by uv; nothing if there is neither.
std::optional<Command> pip_command(const Strings& arguments, const Strings& launcher = {});

bool has_installer(PackageSource source);

/// What to tell a user who lacks the installer for a source.
std::string missing_installer(PackageSource source);

/// "3.11" for the python3 on PATH; empty if there is none.
const std::string& host_python_version();

}  // namespace perfrepro

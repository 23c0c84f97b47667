#pragma once

#include <string>

namespace perfrepro {

/// Without its return type and parameters. An explanation's result file has the whole name.
std::string short_kernel_name(const std::string& name);

/// Without its template arguments too.
std::string bare_kernel_name(const std::string& name);

}  // namespace perfrepro

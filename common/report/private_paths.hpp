#pragma once

#include <string>

/// Our own sentences name files, and a folder may be named after a person or a project.
namespace perfrepro {

/// Finds paths by their form, in time linear in the text. It keeps the last part of one only if
/// that names a library or source code.
std::string without_paths(const std::string& text);

/// Replaces one path that is known. `without_paths` must follow.
std::string without_path(const std::string& text, const std::string& path);

}  // namespace perfrepro

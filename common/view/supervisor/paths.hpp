#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <string>
#include <string_view>
#include <system_error>

/// Paths are plain strings here, absolute and with no slash at the end, so the root is empty.
namespace perfrepro::view {

/// The watched call then fails with this errno.
[[noreturn]] inline void refuse(int error) {
  throw std::system_error(error, std::generic_category());
}

/// For a call that sets errno.
inline void require(bool has_worked) {
  if (!has_worked) refuse(errno);
}

inline std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }
inline std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }
inline std::string for_kernel(const std::string& path) { return path.empty() ? "/" : path; }

/// Also true of the folder itself.
inline bool is_within(std::string_view path, std::string_view folder) {
  return path.substr(0, folder.size()) == folder &&
         (path.size() == folder.size() || path[folder.size()] == '/');
}

/// Empty if it is no link.
inline std::string link_target(const std::string& link) {
  std::array<char, PATH_MAX> text;  // NOLINT(*-member-init): readlink() fills it
  const ssize_t size = readlink(link.c_str(), text.data(), text.size());
  return {text.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

}  // namespace perfrepro::view

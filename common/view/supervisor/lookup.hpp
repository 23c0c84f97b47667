#pragma once

#include "view/supervisor/overlay.hpp"

namespace perfrepro::view {

/// Whose path it is, which decides what /proc/self means.
struct Asker {
  pid_t process;
  pid_t thread;

  /// The link in /proc to an open file, or with AT_FDCWD to the working folder.
  [[nodiscard]] std::string link_to(int descriptor) const;
};

/// Resolves a path as the kernel does (path_resolution(7)), but in the view. A relative one starts
/// at the open `folder`.
Entry look_up(const Overlay& overlay, Asker asker, int folder, const std::string& text,
              bool follows_last_link);

}  // namespace perfrepro::view

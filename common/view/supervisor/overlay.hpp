#pragma once

#include <sys/stat.h>

#include <map>
#include <set>
#include <string>

#include "view/supervisor/storage.hpp"

namespace perfrepro::view {

/// What a view has at a path.
struct Entry {
  /// With no links in it.
  std::string path;
  /// Where the kernel has it.
  std::string real = {};
  /// 0 if nothing is there.
  mode_t mode = 0;
  ino_t inode = 0;
  /// Whether the kernel by itself would come to something else.
  bool is_redirected = false;
  /// Why there is nothing. It is 0 if only the last part is missing, which could then be made.
  int error = 0;

  [[nodiscard]] bool exists() const { return mode != 0; }
  [[nodiscard]] bool is_folder() const { return S_ISDIR(mode); }
};

/// A copy-on-write view of all files, in the terms of overlayfs: the real files are the lower
/// layer, and what was written lies in an upper one. Moving or linking a lower file copies nothing.
/// Whatever the kernel would refuse throws std::system_error.
class Overlay {
 public:
  explicit Overlay(Storage& storage) : storage_(storage) {}

  [[nodiscard]] Storage& storage() const { return storage_; }

  /// Follows no link.
  [[nodiscard]] Entry find(const std::string& path) const;
  /// The inverse of Entry::real, for folders and for what lies in the upper layer.
  [[nodiscard]] std::string path_of(const std::string& real) const;
  /// Whether it is one of the user's, which must stay as it is.
  [[nodiscard]] bool is_lower(const Entry& entry) const;

  /// Returns the real path at which to make it.
  std::string prepare_new(const Entry& entry, bool is_link = false);
  /// Returns the real path of a copy, if it is a lower regular file, and else its own.
  std::string copy_up(const Entry& entry, bool keeps_content);
  /// Returns the real folder that takes the new files of this one.
  std::string prepare_folder(const std::string& path);
  void remove(const Entry& entry);
  void rename(const Entry& from, const Entry& to);
  void link(const Entry& from, const Entry& to);

  /// Whether listing the real folder would give other names than the view has.
  [[nodiscard]] bool lists_differently(const std::string& path, const std::string& real) const;
  /// Whether a lower entry of this path was removed or replaced.
  [[nodiscard]] bool is_overridden(const std::string& path) const {
    return origins_.count(path) > 0;
  }
  [[nodiscard]] std::set<std::string> names_in(const std::string& path) const;
  /// The names in the view that the real folder lacks.
  [[nodiscard]] std::set<std::string> names_beyond(const std::string& path,
                                                   const std::string& real) const;

 private:
  using Origins = std::map<std::string, std::optional<std::string>>;

  [[nodiscard]] std::string upper(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> origin(const std::string& path) const;
  [[nodiscard]] Entry find_lower(const std::string& path) const;
  void require_writable_parent(const std::string& path) const;
  void note_change(const std::string& path, bool is_detour) const;
  void hide(const std::string& path);
  Origins take_origins_below(const std::string& path);
  void rename_across(const Entry& from, const Entry& to);

  Storage& storage_;
  /// The real path that shows through at a path and below it, or none for a whiteout. Where no
  /// entry applies, it is the path itself.
  Origins origins_;
  /// The paths of the lower folders that were moved, by their real paths.
  StringMap moved_folders_;
};

}  // namespace perfrepro::view

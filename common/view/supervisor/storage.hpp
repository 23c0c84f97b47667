#pragma once

#include <optional>
#include <set>
#include <string>

#include "support/descriptor.hpp"
#include "support/text.hpp"
#include "view/protocol.hpp"

namespace perfrepro::view {

/// Says where writes go, and holds the upper layer, which is a tree that mirrors the root.
class Storage {
 public:
  /// The layer is kept in a new folder in `parent`. Paths that begin with one of `shared` are
  /// really written; a folder ends with a slash there.
  Storage(const std::string& parent, Strings shared);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  [[nodiscard]] bool is_shared(const std::string& path) const;

  /// Where the layer keeps the tree that holds this path.
  [[nodiscard]] std::string root_for(const std::string& path) const;
  /// The path that a real one stands for, if it lies in the layer.
  [[nodiscard]] std::optional<std::string> mirrored_by(const std::string& real) const;

  /// Another path for a real folder, which leaves room for a name in the address of a socket.
  std::string short_path_of(const std::string& folder);

  /// A tool that is killed while it holds a lock file in a cache would block the user's next run.
  void note_lock(const std::string& path) { locks_.insert(path); }
  void forget_lock(const std::string& path) { locks_.erase(path); }

  [[nodiscard]] Changes& changes() const { return *changes_; }
  [[nodiscard]] std::string changes_file() const { return on_disk_ + "/changes"; }

 private:
  Strings shared_;
  std::string on_disk_;
  /// For /dev/shm, which must stay as fast as memory.
  std::string in_memory_;
  Changes* changes_ = nullptr;
  std::set<std::string> locks_;
  std::map<std::string, Descriptor> open_folders_;
};

/// Keeps its mode and times. Without `content` the copy is empty.
void copy_regular_file(const std::string& from, const std::string& to, bool content);

}  // namespace perfrepro::view

#pragma once

#include <optional>
#include <set>
#include <string>

#include "support/descriptor.hpp"
#include "support/text.hpp"
#include "view/protocol.hpp"

namespace perfrepro::view {

/// Says where writes go, and holds the layers of all views of one supervisor. A layer is a tree
/// that mirrors the root.
class Storage {
 public:
  /// Layers are kept in a new folder in `parent`. Paths that begin with one of `shared` are really
  /// written; a folder ends with a slash there.
  Storage(const std::string& parent, Strings shared);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  [[nodiscard]] bool is_shared(const std::string& path) const;

  /// Makes an empty layer, or a copy of another.
  int add_layer(std::optional<int> original);
  void remove_layer(int layer) const;
  /// Where a layer keeps the tree that holds this path.
  [[nodiscard]] std::string root_for(int layer, const std::string& path) const;
  /// The path that a real one stands for, if it lies in a layer.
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
  int layers_ = 0;
  std::set<std::string> locks_;
  std::map<std::string, Descriptor> open_folders_;
};

/// Keeps its mode and times. Without `content` the copy is empty.
void copy_regular_file(const std::string& from, const std::string& to, bool content);

}  // namespace perfrepro::view

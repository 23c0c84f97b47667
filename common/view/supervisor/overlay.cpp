#include "view/supervisor/overlay.hpp"

#include <fcntl.h>

#include <cstdio>

#include "support/files.hpp"
#include "view/supervisor/paths.hpp"

namespace perfrepro::view {
namespace {

Entry real_entry(const std::string& path, const std::string& real) {
  struct stat status {};
  if (lstat(for_kernel(real).c_str(), &status) == 0)
    return {path, real, status.st_mode, status.st_ino, real != path};
  return {path, real, 0, 0, real != path, errno == ENOENT || errno == ENOTDIR ? 0 : errno};
}

bool is_present(const std::string& real) { return real_entry(real, real).exists(); }

void add_names(std::set<std::string>& names, const std::string& real) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(for_kernel(real), absent))
    names.insert(entry.path().filename());
}

/// The bounds of the keys that lie below a path.
template <class Map>
auto keys_below(Map& map, const std::string& path) {
  return std::pair(map.lower_bound(path + '/'), map.lower_bound(path + char{'/' + 1}));
}

/// The entry of the path or of its nearest ancestor that has one.
template <class Map>
auto nearest_key(const Map& map, std::string path) {
  for (; !map.empty() && !path.empty(); path.resize(path.rfind('/'))) {
    if (const auto found = map.find(path); found != map.end()) return found;
  }
  return map.end();
}

}  // namespace

std::string Overlay::upper(const std::string& path) const { return storage_.root_for(path) + path; }

std::optional<std::string> Overlay::origin(const std::string& path) const {
  const auto found = nearest_key(origins_, path);
  if (found == origins_.end()) return path;
  const auto& [start, source] = *found;
  return source ? std::optional(*source + path.substr(start.size())) : std::nullopt;
}

Entry Overlay::find_lower(const std::string& path) const {
  const auto source = origin(path);
  return source ? real_entry(path, *source) : Entry{path, {}, 0, 0, /*is_redirected=*/true};
}

Entry Overlay::find(const std::string& path) const {
  if (storage_.is_shared(path)) return real_entry(path, path);
  Entry lower = find_lower(path);
  // A folder in both layers is known by the lower one, which has its true mode and inode.
  if (lower.is_folder()) return lower;
  Entry own = real_entry(path, upper(path));
  return own.exists() ? own : lower;
}

std::string Overlay::path_of(const std::string& real) const {
  if (auto path = storage_.mirrored_by(real)) return *path;
  const auto moved = nearest_key(moved_folders_, real);
  return moved == moved_folders_.end() ? real : moved->second + real.substr(moved->first.size());
}

bool Overlay::is_lower(const Entry& entry) const {
  return !storage_.is_shared(entry.path) && !storage_.mirrored_by(entry.real);
}

void Overlay::require_writable_parent(const std::string& path) const {
  const Entry parent = find(parent_of(path));
  if (!parent.is_folder()) refuse(ENOENT);
  require(access(for_kernel(parent.real).c_str(), W_OK) == 0);
}

void Overlay::note_change(const std::string& path, bool is_detour) const {
  storage_.changes().entries.add(name_of(path));
  if (is_detour) storage_.changes().detours.add(name_of(path));
}

std::string Overlay::prepare_folder(const std::string& path) {
  if (storage_.is_shared(path)) return path;
  const std::string root = storage_.root_for(path);
  if (is_present(root + path)) return root + path;
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string ancestor = path.substr(0, end);
    note_change(ancestor, /*is_detour=*/false);
    require(mkdir((root + ancestor).c_str(), S_IRWXU) == 0 || errno == EEXIST);
  }
  return root + path;
}

std::string Overlay::prepare_new(const Entry& entry, bool is_link) {
  require_writable_parent(entry.path);
  if (storage_.is_shared(entry.path)) {
    // The folder that holds a cache may so far exist only in the view.
    fs::create_directories(for_kernel(parent_of(entry.path)));
    return entry.path;
  }
  note_change(entry.path, is_link);
  return prepare_folder(parent_of(entry.path)) + '/' + name_of(entry.path);
}

std::string Overlay::copy_up(const Entry& entry, bool keeps_content) {
  if (!S_ISREG(entry.mode) || !is_lower(entry)) return entry.real;
  note_change(entry.path, /*is_detour=*/false);
  prepare_folder(parent_of(entry.path));
  copy_regular_file(entry.real, upper(entry.path), keeps_content);
  hide(entry.path);
  return upper(entry.path);
}

Overlay::Origins Overlay::take_origins_below(const std::string& path) {
  const auto [first, last] = keys_below(origins_, path);
  Origins taken(first, last);
  origins_.erase(first, last);
  return taken;
}

void Overlay::hide(const std::string& path) {
  take_origins_below(path);
  origins_.erase(path);
  if (find_lower(path).exists()) origins_[path] = std::nullopt;
}

void Overlay::remove(const Entry& entry) {
  if (storage_.is_shared(entry.path)) {
    storage_.forget_lock(entry.path);
    return require(std::remove(entry.path.c_str()) == 0);
  }
  require_writable_parent(entry.path);
  if (entry.is_folder() && !names_in(entry.path).empty()) refuse(ENOTEMPTY);
  note_change(entry.path, S_ISLNK(entry.mode));
  require(std::remove(upper(entry.path).c_str()) == 0 || errno == ENOENT);
  hide(entry.path);
}

/// Into or out of a shared folder, only what is wholly the program's own can go. Programs copy the
/// rest, as they do between two file systems.
void Overlay::rename_across(const Entry& from, const Entry& to) {
  const auto [first, last] = keys_below(origins_, from.path);
  if (is_lower(from) || first != last) refuse(EXDEV);
  require(std::rename(from.real.c_str(), prepare_new(to).c_str()) == 0);
  storage_.forget_lock(from.path);
  if (storage_.is_shared(to.path)) return;
  note_change(to.path, /*is_detour=*/true);
  hide(to.path);
}

void Overlay::rename(const Entry& from, const Entry& to) {
  if (to.exists() && to.real == from.real) return;
  if (is_within(to.path, from.path)) refuse(EINVAL);
  if (is_within(from.path, to.path)) refuse(ENOTEMPTY);
  if (to.exists() && to.is_folder() != from.is_folder()) refuse(to.is_folder() ? EISDIR : ENOTDIR);
  if (to.is_folder() && !names_in(to.path).empty()) refuse(ENOTEMPTY);
  require_writable_parent(from.path);
  if (storage_.is_shared(from.path) || storage_.is_shared(to.path)) return rename_across(from, to);
  if (storage_.root_for(from.path) != storage_.root_for(to.path)) refuse(EXDEV);

  const bool moves_lower_folder = from.is_folder() && is_lower(from);
  const bool is_detour = moves_lower_folder || S_ISLNK(from.mode) || S_ISLNK(to.mode);
  note_change(from.path, is_detour);
  const std::string target = prepare_new(to, is_detour);
  if (is_present(upper(from.path))) {
    require(std::rename(upper(from.path).c_str(), target.c_str()) == 0);
  } else {
    require(std::remove(target.c_str()) == 0 || errno == ENOENT);
  }
  const Origins below = take_origins_below(from.path);
  hide(from.path);
  hide(to.path);
  if (is_lower(from)) origins_[to.path] = from.real;
  for (const auto& [path, source] : below)
    origins_[to.path + path.substr(from.path.size())] = source;

  for (auto& [real, path] : moved_folders_) {
    if (is_within(path, from.path)) path.replace(0, from.path.size(), to.path);
  }
  if (!moves_lower_folder) return;
  moved_folders_[from.real] = to.path;
  storage_.changes().has_other_working_folder = true;
}

void Overlay::link(const Entry& from, const Entry& to) {
  if (from.is_folder()) refuse(EPERM);
  const std::string target = prepare_new(to, S_ISLNK(from.mode));
  // A file with no name is reached through its descriptor.
  const bool is_unnamed = is_within(from.path, "/proc");
  if (is_unnamed || storage_.mirrored_by(from.real) ||
      (storage_.is_shared(from.path) && storage_.is_shared(to.path))) {
    return require(linkat(AT_FDCWD, from.real.c_str(), AT_FDCWD, target.c_str(),
                          is_unnamed ? AT_SYMLINK_FOLLOW : 0) == 0);
  }
  // A real link would let writes through to the original.
  if (storage_.is_shared(to.path)) refuse(EXDEV);
  origins_[to.path] = from.real;
}

bool Overlay::lists_differently(const std::string& path, const std::string& real) const {
  if (storage_.is_shared(path)) return false;
  const auto [first, last] = keys_below(origins_, path);
  return first != last ||
         (real == upper(path) ? find_lower(path).is_folder() : is_present(upper(path)));
}

std::set<std::string> Overlay::names_beyond(const std::string& path,
                                            const std::string& real) const {
  std::set<std::string> candidates;
  if (upper(path) != real) add_names(candidates, upper(path));
  if (const auto source = origin(path); source && source != real) add_names(candidates, *source);
  for (auto [entry, last] = keys_below(origins_, path); entry != last; ++entry) {
    if (entry->second && parent_of(entry->first) == path) candidates.insert(name_of(entry->first));
  }
  std::set<std::string> names;
  for (const auto& name : candidates) {
    if (!is_present(real + '/' + name) && find(path + '/' + name).exists()) names.insert(name);
  }
  return names;
}

std::set<std::string> Overlay::names_in(const std::string& path) const {
  const std::string real = find(path).real;
  std::set<std::string> names = names_beyond(path, real);
  std::set<std::string> listed;
  add_names(listed, real);
  for (const auto& name : listed) {
    const std::string child = path + '/' + name;
    if (!is_overridden(child) || find(child).exists()) names.insert(name);
  }
  return names;
}

}  // namespace perfrepro::view

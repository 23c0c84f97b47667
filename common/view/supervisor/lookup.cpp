#include "view/supervisor/lookup.hpp"

#include <fcntl.h>

#include "view/supervisor/paths.hpp"

namespace perfrepro::view {
namespace {

class PathWalk {
 public:
  PathWalk(const Overlay& overlay, Asker asker) : overlay_(overlay), asker_(asker) {}

  Entry run(int folder, const std::string& text, bool follows_last_link) {
    if (text.empty()) return failure(ENOENT);
    if (text[0] != '/') {
      const std::string start = link_target(asker_.link_to(folder));
      if (!starts_with(start, "/")) return failure(start.empty() ? EBADF : ENOTDIR);
      jump_to(start);
    }
    push(text);
    while (!ahead_.empty()) {
      if (!at_.is_folder())
        return failure(at_.error != 0 ? at_.error : at_.exists() ? ENOTDIR : ENOENT);
      step();
      if (!S_ISLNK(at_.mode) || (ahead_.empty() && !follows_last_link)) continue;
      if (++links_ > kMostLinks) return failure(ELOOP);
      follow_link();
    }
    if (text.back() == '/' && at_.exists() && !at_.is_folder()) return failure(ENOTDIR);
    at_.is_redirected = is_redirected_;
    return at_;
  }

 private:
  /// The kernel's limit.
  static constexpr int kMostLinks = 40;

  [[nodiscard]] Entry failure(int error) const { return {{}, {}, 0, 0, is_redirected_, error}; }

  void push(const std::string& text) {
    const Strings parts = split(text, '/');
    std::copy_if(parts.rbegin(), parts.rend(), std::back_inserter(ahead_),
                 [](const auto& part) { return !part.empty(); });
  }

  void arrive(const std::string& path) {
    at_ = overlay_.find(path);
    is_redirected_ = is_redirected_ || at_.is_redirected;
  }

  void jump_to(const std::string& real) {
    const std::string path = real == "/" ? "" : overlay_.path_of(real);
    is_redirected_ = is_redirected_ || for_kernel(path) != real;
    arrive(path);
  }

  void step() {
    const std::string name = std::move(ahead_.back());
    ahead_.pop_back();
    if (name == ".") return;
    if (name == "..") return arrive(parent_of(at_.path));
    const std::string path = at_.path + '/' + name;
    // A program learns of the upper layer from /proc/self/exe and from getsockname().
    if (overlay_.storage().mirrored_by(path)) return jump_to(path);
    arrive(path);
  }

  void follow_link() {
    const std::string own = "/proc/" + std::to_string(asker_.process);
    if (at_.path == "/proc/self") return arrive(own);
    if (at_.path == "/proc/thread-self")
      return arrive(own + "/task/" + std::to_string(asker_.thread));
    const std::string target = link_target(at_.real);
    if (is_within(at_.path, "/proc") && parent_of(at_.path) != "/proc")
      return follow_open_file(target);
    push(target);
    arrive(starts_with(target, "/") ? "" : parent_of(at_.path));
  }

  /// Such a link leads to the file itself, which may be a pipe or have no name any more.
  void follow_open_file(const std::string& target) {
    struct stat file {};
    struct stat named {};
    const bool is_open = stat(at_.real.c_str(), &file) == 0;
    if (is_open && starts_with(target, "/") && lstat(target.c_str(), &named) == 0)
      return jump_to(target);
    at_.mode = is_open ? file.st_mode : 0;
  }

  const Overlay& overlay_;
  Asker asker_;
  Entry at_{{}, {}, S_IFDIR};
  /// The parts that are still to come, the next one last.
  Strings ahead_;
  int links_ = 0;
  bool is_redirected_ = false;
};

}  // namespace

std::string Asker::link_to(int descriptor) const {
  return "/proc/" + std::to_string(thread) +
         (descriptor == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(descriptor));
}

Entry look_up(const Overlay& overlay, Asker asker, int folder, const std::string& text,
              bool follows_last_link) {
  return PathWalk(overlay, asker).run(folder, text, follows_last_link);
}

}  // namespace perfrepro::view

#include "view/supervisor/redirection.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>
#include <fstream>

#include "view/supervisor/listing.hpp"
#include "view/supervisor/paths.hpp"
#include "view/supervisor/system_calls.hpp"

namespace perfrepro::view {
namespace {

const Entry& existing(const Entry& entry) {
  if (!entry.exists()) refuse(entry.error != 0 ? entry.error : ENOENT);
  return entry;
}

const Entry& vacant(const Entry& entry) {
  if (entry.exists() || entry.error != 0) refuse(entry.exists() ? EEXIST : entry.error);
  return entry;
}

/// The interpreter that a script names, and its one argument if it has one.
Strings shebang_of(const Entry& file) {
  std::array<char, 256> start{};
  if (S_ISREG(file.mode)) std::ifstream(file.real).getline(start.data(), start.size());
  if (!starts_with(start.data(), "#!")) return {};
  const std::string line = trim(&start[2]);
  const std::size_t gap = line.find_first_of(" \t");
  return gap == std::string::npos ? Strings{line}
                                  : Strings{line.substr(0, gap), trim(line.substr(gap))};
}

class Redirection {
 public:
  Redirection(Call& call, const SystemCall& kind)
      : call_(call),
        kind_(kind),
        overlay_(call.process.overlay),
        flags_(kind.flags == kNoArgument ? 0 : call.integer(kind.flags)) {
    if (kind.path != kNoArgument && call.registers.argument(kind.path) != 0)
      text_ = read_path(call.thread, call.registers.argument(kind.path));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

  void run() {
    switch (kind_.action) {
      case Action::read:
        return text_.empty() ? void() : read(entry());
      case Action::open:
        return open();
      case Action::truncate:
        return write(existing(entry()), call_.registers.argument(1) != 0);
      case Action::set_attributes:
        return set_attributes();
      case Action::make:
      case Action::make_link:
        return use(overlay_.prepare_new(vacant(entry()), kind_.action == Action::make_link));
      case Action::unlink:
      case Action::remove_folder:
        return remove(kind_.action == Action::remove_folder || (flags_ & AT_REMOVEDIR) != 0);
      case Action::rename:
        return rename();
      case Action::link:
        return link();
      case Action::enter:
        return enter();
      case Action::execute:
        return text_.empty() ? void() : execute();
      case Action::bind:
      case Action::connect:
        return use_socket();
      case Action::working_folder:
        return tell_working_folder();
      case Action::list:
        return list_folder(call_);
    }
  }

 private:
  [[nodiscard]] int folder() const {
    return kind_.folder == kNoArgument ? AT_FDCWD : call_.integer(kind_.folder);
  }

  [[nodiscard]] Entry find(const std::string& text, bool follows) const {
    return look_up(overlay_, call_.asker(), folder(), text, follows);
  }

  [[nodiscard]] Entry entry() const {
    // A slash at the end follows a link, except in the calls that make or remove the entry.
    const bool is_only_used =
        kind_.action == Action::read || kind_.action == Action::set_attributes;
    return find(text_, (kind_.follows_last_link && (flags_ & AT_SYMLINK_NOFOLLOW) == 0) ||
                           (is_only_used && ends_with(text_, "/")));
  }

  /// The second path of rename() and link().
  [[nodiscard]] Entry destination() const {
    const bool has_folders = kind_.folder != kNoArgument;
    return look_up(overlay_, call_.asker(), has_folders ? call_.integer(2) : AT_FDCWD,
                   read_path(call_.thread, call_.registers.argument(has_folders ? 3 : 1)), false);
  }

  void use(const std::string& real) {
    if (real != text_) call_.replace(kind_.path, for_kernel(real));
  }

  /// For a call that cannot change the entry.
  void read(const Entry& found) {
    if (!found.is_redirected) return;
    if (found.exists()) return use(found.real);
    call_.result = -(found.error != 0 ? found.error : ENOENT);
  }

  void write(const Entry& found, bool keeps_content) {
    if (!S_ISREG(found.mode) || !overlay_.is_lower(found)) return read(found);
    require(access(found.real.c_str(), W_OK) == 0);
    use(overlay_.copy_up(found, keeps_content));
  }

  void open() {
    const int flags = kind_.flags == kNoArgument ? O_WRONLY | O_CREAT | O_TRUNC : flags_;
    const bool is_exclusive = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
    const Entry found = find(text_, (flags & O_NOFOLLOW) == 0 && !is_exclusive);
    if ((flags & O_PATH) != 0 || (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == 0) return read(found);
    if ((flags & O_TMPFILE) == O_TMPFILE) {
      if (!existing(found).is_folder()) refuse(ENOTDIR);
      return use(overlay_.prepare_folder(found.path));
    }
    if (is_exclusive || ((flags & O_CREAT) != 0 && !found.exists())) {
      if (ends_with(text_, "/")) refuse(EISDIR);
      if (is_exclusive && ends_with(found.path, "lock") && overlay_.storage().is_shared(found.path))
        watch_lock(found.path);
      return use(overlay_.prepare_new(vacant(found)));
    }
    if ((flags & (O_ACCMODE | O_TRUNC)) == 0) return read(found);
    write(existing(found), (flags & O_TRUNC) == 0);
  }

  void watch_lock(const std::string& path) {
    call_.on_return = [&storage = overlay_.storage(), path](long result) {
      if (result >= 0) storage.note_lock(path);
      return result;
    };
  }

  /// What cannot be copied up keeps its attributes: a lower folder or link, or an open lower file.
  void set_attributes() {
    if (text_.empty()) {
      const std::string real = link_target(call_.asker().link_to(folder()));
      if (starts_with(real, "/") && overlay_.is_lower({real, real})) call_.result = 0;
      return;
    }
    const Entry found = entry();
    if (!overlay_.is_lower(existing(found))) return read(found);
    if (S_ISREG(found.mode)) return use(overlay_.copy_up(found, /*keeps_content=*/true));
    call_.result = 0;
  }

  void require_own_name() const {
    const std::string name = name_of(text_.substr(0, text_.find_last_not_of('/') + 1));
    if (name == "." || name == "..") refuse(EINVAL);
  }

  void remove(bool wants_folder) {
    const Entry found = entry();
    if (existing(found).is_folder() != wants_folder) refuse(wants_folder ? ENOTDIR : EISDIR);
    require_own_name();
    overlay_.remove(found);
    call_.result = 0;
  }

  void rename() {
    if ((flags_ & ~RENAME_NOREPLACE) != 0) refuse(EINVAL);  // as on NFS
    const Entry from = find(text_, false);
    const Entry to = destination();
    if (from.error != 0 || to.error != 0) refuse(from.error != 0 ? from.error : to.error);
    require_own_name();
    overlay_.rename(existing(from), flags_ == RENAME_NOREPLACE ? vacant(to) : to);
    call_.result = 0;
  }

  void link() {
    const Entry from = text_.empty() && (flags_ & AT_EMPTY_PATH) != 0
                           ? find(call_.asker().link_to(folder()), true)
                           : find(text_, (flags_ & AT_SYMLINK_FOLLOW) != 0);
    existing(from);
    overlay_.link(from, vacant(destination()));
    call_.result = 0;
  }

  void enter() {
    const Entry found = kind_.path == kNoArgument ? find(".", true) : entry();
    if (found.is_redirected) overlay_.storage().changes().has_other_working_folder = true;
    if (kind_.path != kNoArgument) read(found);
  }

  void tell_working_folder() {
    const Entry found = find(".", true);
    if (!found.is_redirected) return;
    const std::string path = for_kernel(existing(found).path) + '\0';
    if (path.size() > call_.registers.argument(1)) refuse(ERANGE);
    write_bytes(call_.thread, call_.registers.argument(0), path);
    call_.result = static_cast<long>(path.size());
  }

  /// The kernel would look for a script's interpreter among the real files, and give it the real
  /// path of the script.
  void execute() {
    const Entry program = entry();
    Strings words = shebang_of(program);
    const Entry interpreter = words.empty() ? Entry{} : find(words[0], true);
    if (words.empty() || !(program.is_redirected || interpreter.is_redirected))
      return read(program);
    require(access(program.real.c_str(), X_OK) == 0);
    use(existing(interpreter).real);
    words.push_back(text_);
    std::vector<Word> pointers;
    for (const auto& word : words) pointers.push_back(call_.place(word));
    std::string list(reinterpret_cast<const char*>(pointers.data()),
                     pointers.size() * sizeof(Word));
    const std::string end(sizeof(Word), '\0');
    const Word given = call_.registers.argument(kind_.path + 1);
    for (Word at = given; given != 0; at += sizeof(Word)) {
      const std::string pointer = read_bytes(call_.thread, at, sizeof(Word));
      if (pointer == end) break;
      if (at != given) list += pointer;
    }
    call_.replace(kind_.path + 1, list + end);
  }

  void use_socket() {
    constexpr std::size_t kHead = offsetof(sockaddr_un, sun_path);
    const std::size_t size = static_cast<socklen_t>(call_.integer(2));
    if (size <= kHead || size > sizeof(sockaddr_un)) return;
    const std::string address = read_bytes(call_.thread, call_.registers.argument(1), size);
    const sa_family_t family = AF_UNIX;
    const std::string head(reinterpret_cast<const char*>(&family), kHead);
    if (!starts_with(address, head) || address[kHead] == '\0') return;
    const bool binds = kind_.action == Action::bind;
    const Entry found = find(address.substr(kHead, address.find('\0', kHead) - kHead), !binds);
    if (!binds && !found.is_redirected) return;
    if (binds && found.exists()) refuse(EADDRINUSE);
    std::string real = binds ? overlay_.prepare_new(vacant(found)) : existing(found).real;
    if (kHead + real.size() >= sizeof(sockaddr_un))
      real = overlay_.storage().short_path_of(parent_of(real)) + '/' + name_of(real);
    call_.replace(1, head + real);
    call_.registers.argument(2) = kHead + real.size();
  }

  Call& call_;
  const SystemCall& kind_;
  Overlay& overlay_;
  int flags_;
  std::string text_;
};

}  // namespace

void redirect(Call& call, const StringMap& aliases) {
  const auto& kinds = watched_calls();
  const auto kind =
      find_if(kinds, [&](const SystemCall& one) { return one.number == call.registers.number(); });
  if (kind == kinds.end()) refuse(ENOSYS);  // a filter of the program's own asked for a tracer
  Redirection redirection(call, *kind);
  if (const auto alias = aliases.find(redirection.text()); alias != aliases.end()) {
    call.replace(kind->path, alias->second);
  } else {
    redirection.run();
  }
}

}  // namespace perfrepro::view

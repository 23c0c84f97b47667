#include "view/supervisor/storage.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "support/files.hpp"
#include "view/supervisor/paths.hpp"

namespace perfrepro::view {
namespace {

constexpr const char* kSharedMemory = "/dev/shm";

/// Empty on failure.
std::string new_folder(std::string pattern) {
  return mkdtemp(pattern.data()) != nullptr ? fs::canonical(pattern).string() : "";
}

}  // namespace

Storage::Storage(const std::string& parent, Strings shared)
    : shared_(std::move(shared)), on_disk_(new_folder(parent + "/XXXXXX")) {
  require(!on_disk_.empty());
  const Descriptor file(open(changes_file().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Written out, since a full disk would otherwise be a SIGBUS later.
  require(file && file.write_all(std::string(sizeof(Changes), '\0')));
  void* mapped = mmap(nullptr, sizeof(Changes), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  require(mapped != MAP_FAILED);
  changes_ = static_cast<Changes*>(mapped);
  in_memory_ = new_folder(std::string(kSharedMemory) + "/perfrepro-XXXXXX");
  if (in_memory_.empty()) in_memory_ = on_disk_;
  for (const char* path : {"/", kSharedMemory}) fs::create_directory(root_for(path));
}

Storage::~Storage() {
  munmap(changes_, sizeof(Changes));
  for (const auto& lock : locks_) unlink(lock.c_str());
  remove_tree(in_memory_);
  remove_tree(on_disk_);
}

bool Storage::is_shared(const std::string& path) const {
  const std::string folder = path + '/';
  if (any_of(shared_, [&](const auto& start) { return starts_with(folder, start); })) return true;
  return is_within(path, "/proc") || is_within(path, "/sys") ||
         (is_within(path, "/dev") && !is_within(path, kSharedMemory));
}

std::string Storage::root_for(const std::string& path) const {
  return (is_within(path, kSharedMemory) ? in_memory_ : on_disk_) + "/upper";
}

std::optional<std::string> Storage::mirrored_by(const std::string& real) const {
  for (const std::string* base : {&on_disk_, &in_memory_}) {
    if (real.size() <= base->size() || !is_within(real, *base)) continue;
    return real.substr(std::min(real.find('/', base->size() + 1), real.size()));
  }
  return std::nullopt;
}

std::string Storage::short_path_of(const std::string& folder) {
  const Descriptor opened(open(folder.c_str(), O_PATH | O_CLOEXEC));
  require(static_cast<bool>(opened));
  // It keeps its number, which the program may hold, also if the folder was made anew.
  Descriptor& kept = open_folders_[folder];
  if (kept) dup2(opened.get(), kept.get());
  if (!kept) kept = Descriptor(dup(opened.get()));
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(kept.get());
}

void copy_regular_file(const std::string& from, const std::string& to, bool content) {
  struct stat status {};
  require(stat(from.c_str(), &status) == 0);
  const Descriptor source(content ? open(from.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  require(source || !content);
  const Descriptor copy(open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  require(static_cast<bool>(copy));
  // Btrfs and XFS can share the blocks.
  for (ssize_t count = content && ioctl(copy.get(), FICLONE, source.get()) != 0 ? 1 : 0;
       count > 0;) {
    count = sendfile(copy.get(), source.get(), nullptr, INT_MAX);
    if (count >= 0) continue;
    const int cause = errno;
    unlink(to.c_str());
    refuse(cause);
  }
  const std::array<timespec, 2> times = {status.st_atim, status.st_mtim};
  require(fchmod(copy.get(), status.st_mode & ACCESSPERMS) == 0 &&
          futimens(copy.get(), times.data()) == 0);
}

}  // namespace perfrepro::view

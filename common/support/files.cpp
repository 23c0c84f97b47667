#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>

#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/guardian.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace perfrepro {
namespace {

[[noreturn]] void fail_on(const char* action, const fs::path& path, int error_number) {
  throw BadInput(file_failure(action, path, error_number));
}

/// iconv takes the byte order from the mark at the start, and drops the mark.
std::string utf16_to_utf8(std::string bytes, const fs::path& path) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail_on("decode", path, errno);
  std::string text(2 * bytes.size(), '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left > 0)
    throw BadInput(fmt::format("{} is not valid UTF-16; save it again as UTF-8", path.string()));
  text.resize(text.size() - output_left);
  return text;
}

/// Empty if nothing names one.
fs::path chosen_cache_folder() {
  fs::path folder = environment_variable("PERFREPRO_CACHE");
  const fs::path xdg = environment_variable("XDG_CACHE_HOME");
  const fs::path home = environment_variable("HOME");
  if (folder.empty() && !xdg.empty()) folder = xdg / "perfrepro";
  if (folder.empty() && !home.empty()) folder = home / ".cache" / "perfrepro";
  if (folder.empty()) return folder;
  std::error_code reported_on_use;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(folder), reported_on_use);
  return reported_on_use ? fs::absolute(folder) : resolved;
}

/// A pipe may stay silent for ever.
void wait_for_input(const Descriptor& file) {
  constexpr int kMillisecondsBetweenChecks = 100;
  pollfd wanted{file.get(), POLLIN, 0};
  while (poll(&wanted, 1, kMillisecondsBetweenChecks) <= 0) throw_if_interrupted();
}

std::string read_up_to(std::uintmax_t most_bytes, const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) fail_on("read", path, errno);
  std::string content;
  std::array<char, 1 << 16> block;  // NOLINT(*-member-init): read() fills it
  while (std::max<std::uintmax_t>(status.st_size, content.size()) <= most_bytes) {
    if (!S_ISREG(status.st_mode)) wait_for_input(file);
    const ssize_t count = read(file.get(), block.data(), block.size());
    if (count == 0) return content;
    if (count < 0 && (errno != EAGAIN || S_ISREG(status.st_mode))) fail_on("read", path, errno);
    if (!S_ISREG(status.st_mode)) throw_if_interrupted();
    if (count > 0) content.append(block.data(), static_cast<std::size_t>(count));
  }
  throw BadInput(fmt::format("{} is larger than {} MiB, the limit for any file but a trace",
                             path.string(), most_bytes >> 20));
}

}  // namespace

std::string file_failure(std::string_view action, const fs::path& path, int error_number) {
  return fmt::format("cannot {} {}: {}{}", action, path.string(), std::strerror(error_number),
                     action == "read" ? "" : cure_if_in_cache(path));
}

std::string read_file(const fs::path& path) { return read_up_to(UINTMAX_MAX, path); }

std::optional<std::string> try_read_file(const fs::path& path) {
  try {
    return read_file(path);
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

std::string read_text_file(const fs::path& path) {
  std::string bytes = read_up_to(kLargestTextFile, path);
  if (starts_with(bytes, "\x1F\x8B"))
    throw BadInput(fmt::format("{} is compressed with gzip, which only a trace may be: unpack it",
                               path.string()));
  if (starts_with(bytes, "\xEF\xBB\xBF")) return bytes.substr(3);
  if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF"))
    return utf16_to_utf8(bytes, path);
  return bytes;
}

void write_file_atomically(const fs::path& path, std::string_view content,
                           std::optional<unsigned> mode) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    // A pipe or /dev/stdout must be written to, not replaced.
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!stream || !stream.write_all(content)) fail_on("write", path, errno);
    return;
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(path));  // a link stays a link
  fs::create_directories(target.parent_path(), error);
  if (error) fail_on("write", path, error.value());
  const fs::path draft =
      target.parent_path() / fmt::format(".{}.{}.tmp", target.filename().string(), getpid());
  const Descriptor file(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode.value_or(0666)));
  struct stat old {};
  if (file && !mode && stat(target.c_str(), &old) == 0) fchmod(file.get(), old.st_mode);
  if (!file || !file.write_all(content) || fsync(file.get()) != 0 ||
      rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    fail_on("write", path, cause);
  }
}

void require_writable(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) fail_on("write", path, EISDIR);
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) return;
  fs::path folder = fs::absolute(path).parent_path();
  while (!fs::exists(folder, error) && folder.has_relative_path()) folder = folder.parent_path();
  if (!fs::is_directory(folder, error)) fail_on("write", path, ENOTDIR);
  if (access(folder.c_str(), W_OK) != 0) fail_on("write", path, errno);
}

std::vector<fs::path> folder_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) entries.push_back(entry.path());
  std::sort(entries.begin(), entries.end());
  return entries;
}

void remove_tree(const fs::path& folder) {
  std::error_code failed;
  fs::remove_all(folder, failed);
  if (!failed || !fs::is_directory(fs::symlink_status(folder, failed))) return;
  fs::permissions(folder, fs::perms::owner_all, failed);
  for (const auto& entry : folder_entries(folder)) remove_tree(entry);
  fs::remove(folder, failed);
}

std::uintmax_t folder_size(const fs::path& folder) {
  constexpr std::uintmax_t kBlockBytes = 512;
  std::uintmax_t total = 0;
  std::set<ino_t> seen;
  // An installer may be moving files meanwhile, which ends the count early but is no error.
  std::error_code vanished;
  for (fs::recursive_directory_iterator entry(folder, vanished), end; !vanished && entry != end;
       entry.increment(vanished)) {
    struct stat status {};
    if (lstat(entry->path().c_str(), &status) == 0 && seen.insert(status.st_ino).second) {
      total += static_cast<std::uintmax_t>(status.st_blocks) * kBlockBytes;
    }
  }
  return total;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<fs::path> find_program(const std::string& name) {
  for (const auto& folder : split(environment_variable("PATH"), ':')) {
    const fs::path candidate = fs::path(folder) / name;
    std::error_code error;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate, error)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

fs::path cache_folder() {
  fs::path folder = chosen_cache_folder();
  if (folder.empty()) throw BadInput("HOME is not set: name a cache folder in PERFREPRO_CACHE");
  return folder;
}

std::string cure_if_in_cache(const fs::path& path) {
  const std::string cache = chosen_cache_folder();
  if (cache.empty() || !starts_with(path.string() + "/", cache + "/")) return {};
  return "; set PERFREPRO_CACHE to a folder that you can write to";
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (own_temporary_folder() / "XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) fail_on("create", pattern, errno);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() { remove_tree(path_); }

}  // namespace perfrepro

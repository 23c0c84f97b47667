#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfrepro {

namespace fs = std::filesystem;

/// "cannot write PATH: Permission denied", with advice if that is in the cache.
std::string file_failure(std::string_view action, const fs::path& path, int error_number);

/// Throws BadInput with the system's reason.
std::string read_file(const fs::path& path);
std::optional<std::string> try_read_file(const fs::path& path);

constexpr std::uintmax_t kLargestTextFile = 64 << 20;

/// A file that a person saved, as UTF-8: a byte-order mark is dropped and UTF-16 is converted.
/// One beyond kLargestTextFile is a BadInput.
std::string read_text_file(const fs::path& path);

/// A reader sees the old content or the new, whole, whatever stops the writer.
/// Without a `mode`, a file keeps the one that it has.
void write_file_atomically(const fs::path& path, std::string_view content,
                           std::optional<unsigned> mode = {});

/// Fails now, not after minutes of measuring, if `path` could not be written.
void require_writable(const fs::path& path);

/// The entries of a folder in order of name; none if it does not exist.
std::vector<fs::path> folder_entries(const fs::path& folder);

/// As far as it can, also through folders that a program has made read-only.
void remove_tree(const fs::path& folder);

/// Bytes on disk, with each hard-linked file counted once.
std::uintmax_t folder_size(const fs::path& folder);

/// The value of an environment variable, or the empty string.
std::string environment_variable(const char* name);

std::optional<fs::path> find_program(const std::string& name);

/// PERFREPRO_CACHE, or else the perfrepro folder of the XDG cache.
fs::path cache_folder();

/// The ending for a message that `path` could not be written; empty outside the cache.
std::string cure_if_in_cache(const fs::path& path);

class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace perfrepro

#include "workloads/build_inputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <set>
#include <sstream>
#include <vector>

#include "support/text.hpp"

namespace perfrepro {
namespace {

std::int64_t timespec_ns(const timespec& time) {
  return time.tv_sec * 1'000'000'000LL + time.tv_nsec;
}

/// All zero for a file that is missing.
struct stat status_of_input(const std::string& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return {};
  return status;
}

/// No program can set the time of a status change, so any write or replacement shows here.
std::size_t metadata_hash(const struct stat& status) {
  const std::array<std::int64_t, 4> fields = {static_cast<std::int64_t>(status.st_ino),
                                              status.st_size, timespec_ns(status.st_mtim),
                                              timespec_ns(status.st_ctim)};
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(fields.data()), sizeof fields});
}

/// A library is too large to read for this, so its size and date stand for it.
std::size_t content_hash(const std::string& file, const struct stat& status) {
  constexpr off_t kLargestRead = 16 << 20;
  return std::hash<std::string>{}(
      status.st_size > kLargestRead
          ? fmt::format("{} {}", status.st_size, timespec_ns(status.st_mtim))
          : try_read_file(file).value_or(""));
}

/// The objects, precompiled headers and dependency files of every target.
std::vector<fs::path> files_of_targets(const fs::path& build_folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(build_folder)) {
    if (includes(entry.path().native().substr(build_folder.native().size()), ".dir/") &&
        !entry.is_directory())
      files.push_back(entry.path());
  }
  return files;
}

struct DependencyRule {
  std::string output;
  Strings inputs;
};

/// Reads the first rule of a dependency file, which is in Make's syntax. ccache may have made the
/// paths of its inputs relative to the build folder.
DependencyRule read_dependency_file(const fs::path& file, const fs::path& build_folder) {
  const std::string text = read_file(file);
  Strings words(1);
  for (const char* at = text.c_str(); *at != '\0' && *at != '\n'; ++at) {
    const bool is_continuation = at[0] == '\\' && at[1] == '\n';
    const bool is_escape =
        (at[0] == '\\' && (at[1] == ' ' || at[1] == '#')) || (at[0] == '$' && at[1] == '$');
    if (is_continuation || is_escape) ++at;
    if (!is_continuation && (is_escape || *at != ' ')) {
      words.back() += *at;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  if (words.empty() || !ends_with(words.front(), ":")) return {};
  words.front().pop_back();
  for (auto input = words.begin() + 1; input != words.end(); ++input) {
    if (!starts_with(*input, "/")) *input = fs::weakly_canonical(build_folder / *input);
  }
  return {words.front(), {words.begin() + 1, words.end()}};
}

}  // namespace

BuildInputs::BuildInputs(fs::path build_folder) : folder_(std::move(build_folder)) {
  std::istringstream lines(try_read_file(record_file()).value_or(""));
  State state;
  std::string file;
  while (lines >> state.metadata >> state.content && std::getline(lines.ignore(), file))
    states_.emplace_hint(states_.end(), file, state);
}

void BuildInputs::remove_stale_outputs() {
  std::set<std::string> changed;
  bool record_is_outdated = false;
  for (auto& [file, state] : states_) {
    const struct stat status = status_of_input(file);
    if (metadata_hash(status) == state.metadata) continue;
    // A new hard link or a restored cache changes the metadata alone.
    const State now{metadata_hash(status), content_hash(file, status)};
    if (now.content != state.content) changed.insert(file);
    state = now;
    record_is_outdated = true;
  }
  const auto is_changed = [&](const std::string& input) { return changed.count(input) > 0; };
  std::error_code no_record;
  const auto recorded = fs::last_write_time(record_file(), no_record);
  for (const auto& file : files_of_targets(folder_)) {
    if (no_record && contains(Strings{".o", ".gch", ".pch"}, file.extension().string()))
      fs::remove(file);
    if (file.extension() != ".d") continue;
    // An interrupted build leaves outputs whose inputs were never recorded.
    const bool is_unrecorded = no_record || fs::last_write_time(file) > recorded;
    if (!is_unrecorded && changed.empty()) continue;
    const DependencyRule rule = read_dependency_file(file, folder_);
    if (!is_unrecorded && !any_of(rule.inputs, is_changed)) continue;
    if (!rule.output.empty()) fs::remove(folder_ / rule.output);
    fs::remove(file);
  }
  if (record_is_outdated || no_record) save();
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  build_start_ns_ = timespec_ns(now);
}

void BuildInputs::record_new_inputs() {
  const auto recorded = fs::last_write_time(record_file());
  const std::string generated = (folder_ / "").string();
  bool has_built = false;
  for (const auto& file : files_of_targets(folder_)) {
    if (file.extension() != ".d" || fs::last_write_time(file) < recorded) continue;
    has_built = true;
    for (const auto& input : read_dependency_file(file, folder_).inputs) {
      // Only the build writes to its own folder, and it dates those files correctly.
      if (states_.count(input) > 0 || starts_with(input, generated)) continue;
      const struct stat status = status_of_input(input);
      // If it changed during the build, the compiler may have read either version.
      const bool is_settled = timespec_ns(status.st_ctim) < build_start_ns_;
      states_[input] =
          is_settled ? State{metadata_hash(status), content_hash(input, status)} : State{};
    }
  }
  if (has_built) save();
}

void BuildInputs::save() const {
  std::string text;
  for (const auto& [file, state] : states_)
    text += fmt::format("{} {} {}\n", state.metadata, state.content, file);
  write_file_atomically(record_file(), text);
}

}  // namespace perfrepro

#include "workloads/command/suite_files.hpp"

#include <unistd.h>

namespace perfrepro {
namespace {

constexpr const char* kAsvSettings = "asv.conf.json";

/// A script, or a file of bench_ functions, may have helpers with such names.
bool is_suite_of(const fs::path& file, const std::string& prefix) {
  if (file.extension() != ".py") return false;
  const std::string text = "\n" + read_text_file(file);
  const Strings of_others = {"__main__", "\ndef bench_", "\nbench_", " import bench_"};
  return includes(text, "def " + prefix) &&
         !any_of(of_others, [&](const std::string& sign) { return includes(text, sign); });
}

}  // namespace

std::string runner_of(const fs::path& file) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return {};
  if (file.extension() == ".ipynb") return "perfrepro_worker.suites.notebook";
  const bool is_asv = file.filename() == kAsvSettings ||
                      (access(file.c_str(), X_OK) != 0 && is_suite_of(file, "time_"));
  return is_asv ? "perfrepro_worker.suites.asv" : "";
}

Strings command_for_suite(const fs::path& path) {
  std::error_code absent;
  if (fs::is_regular_file(path / kAsvSettings, absent) &&
      !includes(try_read_file(path / "CMakeLists.txt").value_or(""), "perfrepro_add_repro"))
    return {path / kAsvSettings};
  if (!fs::is_regular_file(path, absent)) return {};
  if (!runner_of(path).empty()) return {path};
  return is_suite_of(path, "test_") ? Strings{"pytest", path} : Strings{};
}

}  // namespace perfrepro

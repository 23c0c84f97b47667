#include "matrix/build_tools.hpp"

#include <fmt/format.h>

#include "support/process.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

constexpr const char* kOldestCMake = "3.25";

bool has_any_program(const Strings& names) {
  return any_of(names, [](const auto& name) {
    return includes(name, "/") ? fs::exists(name) : find_program(name).has_value();
  });
}

bool is_usable_cmake(const std::string& cmake) {
  if (!has_any_program({cmake})) return false;
  // "cmake version 3.25.1"
  const Strings words = split(first_line(run_command({{cmake, "--version"}}).output), ' ');
  return words.size() > 2 && !(Version(words[2]) < Version(kOldestCMake));
}

}  // namespace

std::string missing_build_tools(const Installation& installation) {
  Strings missing;
  Strings from_pip;
  if (!is_usable_cmake(installation.cmake)) {
    missing.push_back(fmt::format("CMake {} or later", kOldestCMake));
    from_pip.emplace_back("--upgrade cmake");
  }
  if (!has_any_program({"ninja", "make", "gmake"})) {
    missing.emplace_back("Ninja or Make");
    from_pip.emplace_back("ninja");
  }
  Strings cures;
  if (!from_pip.empty()) cures.push_back(fmt::format("`pip install {}`", join(from_pip, " ")));
  // CMake itself reports a named compiler that does not work.
  const bool is_named = !installation.compiler.empty() || !environment_variable("CXX").empty();
  if (!is_named && !has_any_program({"c++", "g++", "clang++", "CC", "icpx"})) {
    missing.emplace_back("a C++ compiler");
    cures.emplace_back("`apt install g++` or your system's equivalent");
  }
  if (missing.empty()) return {};
  return fmt::format("needs tools that are not on PATH ({}); run {}", join(missing, ", "),
                     join(cures, " and "));
}

void run_cmake_script(const Installation& installation, const std::string& script,
                      const StringMap& variables) {
  Command command{{installation.cmake}};
  for (const auto& [name, value] : variables) {
    command.arguments.push_back(fmt::format("-D{}={}", name, value));
  }
  command.arguments.emplace_back("-P");
  command.arguments.push_back(installation.resources / "cmake" / "scripts" / (script + ".cmake"));
  const Completed completed = run_command(command);
  if (!completed.status.ok()) throw BadInput(trim(completed.log));
}

}  // namespace perfrepro

#include "matrix/libtorch.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/process.hpp"

namespace perfrepro {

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

std::optional<LibTorch> locate_current_libtorch(const Installation& installation) {
  auto found = locate_libtorch(installation.libtorch);
  if (!found && !installation.libtorch.empty()) {
    throw CannotMeasure(fmt::format("the LibTorch that CMake found, {}, is gone: run CMake again",
                                    installation.libtorch.string()));
  }
  return found;
}

}  // namespace perfrepro

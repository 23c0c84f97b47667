#include "matrix/libtorch.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/json.hpp"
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

std::optional<LibTorch> locate_libtorch(const Installation& installation, const fs::path& place) {
  const TemporaryFolder scratch;
  const fs::path answer = scratch.path() / "libtorch.json";
  run_cmake_script(installation, "locate_torch", {{"PLACE", place}, {"ANSWER", answer}});
  if (!fs::exists(answer)) return std::nullopt;
  const JsonNode found = JsonNode::load(answer);
  return LibTorch{found.at("root").text(), found.at("version").text(), found.flag_of("has_cuda"),
                  found.text_of("cuda")};
}

std::optional<LibTorch> locate_current_libtorch(const Installation& installation) {
  auto found = locate_libtorch(installation, installation.libtorch);
  if (!found && !installation.libtorch.empty()) {
    throw CannotMeasure(fmt::format("the LibTorch that CMake found, {}, is gone: run CMake again",
                                    installation.libtorch.string()));
  }
  return found;
}

}  // namespace perfrepro

#include "matrix/install/installers.hpp"

#include "matrix/probe.hpp"

namespace perfrepro {
namespace {

const Interpreter& host_python() {
  static const Interpreter python = probe_interpreter("python3").value_or(Interpreter{});
  return python;
}

}  // namespace

Strings python_with_pip() {
  if (host_python().has_pip) return {"python3"};
  if (find_program("uv")) return {"uv", "tool", "run", "--from", "pip", "python"};
  return {};
}

std::optional<Command> micromamba_command(const Strings& arguments) {
  const auto program = find_program("micromamba");
  const std::string shell_hook = environment_variable("MAMBA_EXE");
  if (!program && !fs::exists(shell_hook)) return std::nullopt;
  const fs::path root = cache_folder() / "conda";
  fs::create_directories(root / "home");
  Command command{{program ? program->string() : shell_hook}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  if (arguments.at(0) != "clean") {
    command.arguments.insert(command.arguments.end(), {"--override-channels", "-c", "conda-forge"});
  }
  // It would list each environment in ~/.conda. The user's mirrors and proxies still apply.
  command.environment = {{"HOME", root / "home"},
                         {"XDG_CACHE_HOME", root / "home"},
                         {"MAMBA_ROOT_PREFIX", root},
                         {"CONDA_PKGS_DIRS", root / "pkgs"}};
  const fs::path home = environment_variable("HOME");
  for (const auto& [variable, file] : StringMap{{"CONDARC", ".condarc"}, {"MAMBARC", ".mambarc"}}) {
    if (environment_variable(variable.c_str()).empty() && fs::exists(home / file)) {
      command.environment[variable] = home / file;
    }
  }
  return command;
}

std::optional<Command> pip_command(const Strings& arguments, const Strings& launcher) {
  Strings start = launcher;
  if (start.empty()) {
    start = python_with_pip();
    if (start.empty()) return std::nullopt;
    start.insert(start.end(), {"-m", "pip"});
  }
  Command command{start,
                  {{"PIP_NO_CACHE_DIR", "1"},
                   {"PIP_USER", "0"},
                   {"PIP_REQUIRE_VIRTUALENV", "0"},
                   {"PIP_NO_INPUT", "1"},
                   {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
                   {"PYTHONUNBUFFERED", "1"},
                   {"UV_CACHE_DIR", cache_folder() / "uv"}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

bool has_installer(PackageSource source) {
  return source == PackageSource::conda ? micromamba_command({"search"}).has_value()
                                        : !python_with_pip().empty();
}

std::string missing_installer(PackageSource source) {
  return source == PackageSource::conda
             ? "source=conda needs micromamba on PATH; install it, or use source=pip"
             : "source=pip needs pip or uv; on Debian and Ubuntu install python3-pip";
}

const std::string& host_python_version() { return host_python().version; }

}  // namespace perfrepro

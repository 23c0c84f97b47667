#include "matrix/install/conda.hpp"

#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// Environments share one folder of downloads.
FileLock lock_conda() { return {cache_folder() / "stacks/.locks/conda", "using micromamba"}; }

fs::path micromamba_program() {
  return find_program("micromamba").value_or(environment_variable("MAMBA_EXE"));
}

Command micromamba(Strings arguments) {
  if (!has_micromamba())
    throw CannotMeasure("source=conda needs micromamba on PATH; install it, or use source=pip");
  if (arguments.at(0) != "clean") arguments += {"--override-channels", "-c", "conda-forge"};
  arguments.insert(arguments.begin(), micromamba_program());
  const fs::path root = cache_folder() / "conda";
  fs::create_directories(root / "home");
  // It would list each environment in ~/.conda. The user's mirrors and proxies still apply.
  Command command{arguments,
                  {{"HOME", root / "home"},
                   {"XDG_CACHE_HOME", root / "home"},
                   {"MAMBA_ROOT_PREFIX", root},
                   {"CONDA_PKGS_DIRS", root / "pkgs"}}};
  const fs::path home = environment_variable("HOME");
  for (const auto& [variable, file] : StringMap{{"CONDARC", ".condarc"}, {"MAMBARC", ".mambarc"}}) {
    if (environment_variable(variable.c_str()).empty() && fs::exists(home / file))
      command.environment[variable] = home / file;
  }
  return command;
}

}  // namespace

bool has_micromamba() { return fs::exists(micromamba_program()); }

Completed conda_search(const std::string& name) {
  return run_with_progress(micromamba({"search", "--json", name}), "asking");
}

Completed conda_create(const fs::path& prefix, Strings specs, const std::string& cuda) {
  specs.insert(specs.begin(), {"create", "--yes", "--prefix", prefix});
  Command command = micromamba(specs);
  if (!cuda.empty()) command.environment["CONDA_OVERRIDE_CUDA"] = cuda;
  const FileLock lock = lock_conda();
  Completed completed = run_with_progress(command, "installing");
  run_command(micromamba({"clean", "--yes", "--tarballs"}));
  return completed;
}

void clean_conda_cache() {
  const FileLock lock = lock_conda();
  for (const auto& entry : folder_entries(cache_folder() / "conda" / "pkgs")) {
    if (entry.filename() != "cache") fs::remove_all(entry);
  }
}

std::string conda_cuda_pin(const std::string& cuda) {
  // CUDA 12 split the one package into many, which all follow cuda-version.
  return (Version(cuda).part(0) < 12 ? "cudatoolkit=" : "cuda-version=") + cuda;
}

std::string conda_cuda_in(const fs::path& prefix) {
  for (const std::string_view start : {"cudatoolkit-", "cuda-version-"}) {
    for (const auto& record : folder_entries(prefix / "conda-meta")) {
      const std::string name = record.filename();
      if (!starts_with(name, start)) continue;
      const Version version(name.substr(start.size()));
      if (!version.empty()) return version.first_parts(2).text();
    }
  }
  return {};
}

}  // namespace perfrepro

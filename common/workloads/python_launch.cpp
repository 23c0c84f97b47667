#include "workloads/python_launch.hpp"

#include "machine/host.hpp"
#include "matrix/install/python_environment.hpp"

namespace perfrepro {
namespace {

/// The driver needs a libstdc++ as new as ours, and needs it ahead of the parts of one that old
/// wheels export. A conda environment's is left in place if it is newer.
void preload_libstdcxx(const fs::path& interpreter, StringMap& variables) {
  const std::string stem = "libstdc++.so.";
  const auto release_of = [&](const fs::path& library) {
    const std::string name = library.filename().string();
    return starts_with(name, stem) ? Version(name.substr(stem.size())) : Version();
  };
  const fs::path own =
      fs::weakly_canonical(fs::canonical(interpreter).parent_path() / "../lib/libstdc++.so.6");
  for (const auto& library : mapped_libraries()) {
    if (release_of(library).empty() || release_of(library) < release_of(own)) continue;
    variables.emplace("LD_PRELOAD", environment_variable("LD_PRELOAD"));
    variables["LD_PRELOAD"] = trim(variables["LD_PRELOAD"] + " " + library);
  }
}

/// What activating the environment would set. conda-forge's torch.compile finds its headers by it.
void activate(const fs::path& interpreter, StringMap& variables) {
  const fs::path prefix = fs::canonical(interpreter).parent_path().parent_path();
  if (fs::exists(prefix / "conda-meta")) variables.emplace("CONDA_PREFIX", prefix);
  variables.emplace("PATH",
                    interpreter.parent_path().string() + ":" + environment_variable("PATH"));
}

}  // namespace

fs::path PythonLaunch::relocated(const fs::path& path) const { return path; }

PythonLaunch launch_python(const Preparation& preparation) {
  const Declaration& declared = preparation.declared;
  const Requirements requirements =
      read_requirements(declared.python_packages, declared.requirements);
  const PythonEnvironment python =
      provide_python(preparation.installation, preparation.stack, requirements);
  PythonLaunch launch{preparation.stack, python.interpreter, {}, requirements.notes};
  Stack& stack = launch.stack;
  stack.libtorch = python.libtorch;
  StringMap& variables = launch.variables = stack.environment();
  variables.emplace("PYTHONHASHSEED", "0");
  if (stack.release) variables.emplace("PYTHONNOUSERSITE", "1");
  // Python refuses a cuDNN older than the one that torch was built with, which LibTorch takes.
  if (stack.preloaded_cudnn) variables.emplace("PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK", "1");
  activate(python.interpreter, variables);
  preload_libstdcxx(python.interpreter, variables);
  return launch;
}

}  // namespace perfrepro

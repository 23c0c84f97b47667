#include <mutex>

#include "machine/host.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/python_environment.hpp"
#include "measure/fork_server.hpp"
#include "support/progress.hpp"
#include "workloads/kinds.hpp"
#include "workloads/stack_build.hpp"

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

class PythonSampler final : public StackSampler {
 public:
  PythonSampler(const Installation& installation, const Stack& stack, Command command)
      : StackSampler(stack), installation_(installation), command_(std::move(command)) {
    command_.arguments.insert(command_.arguments.end(), {bytecode_folder(), notes_.path()});
  }

  std::unique_ptr<Worker> start(Isolation isolation) override {
    if (const auto obstacle = try_read_file(notes_.path() / "cannot_fork");
        obstacle && !std::exchange(has_said_why_, true)) {
      progress(stack().spec.text +
               ": each process imports everything anew, because the file's imports " + *obstacle);
    }
    if (isolation == Isolation::cold) return start_server("bare")->fork();
    if (isolation == Isolation::independent || !server_ || server_->has_failed())
      server_ = start_server("preload");
    return server_->fork();
  }

  void prepare_tracing() override {
    StackSampler::prepare_tracing();
    // Two sides may share a LibTorch. One then waits here, and not as if for another command.
    static std::mutex guard;
    static std::map<fs::path, std::mutex> builds;
    std::unique_lock all(guard);
    std::mutex& own = builds[stack().libtorch.root];
    all.unlock();
    const std::lock_guard building(own);
    build_recorder(installation_, stack().libtorch);
  }

  void rest() override { server_.reset(); }

 private:
  /// Each has an empty compile cache: autotuning is a matter of luck, which a cache would fix.
  [[nodiscard]] std::shared_ptr<ForkServer> start_server(const char* mode) const {
    const auto compiled = std::make_shared<TemporaryFolder>();
    Command command = command_;
    command.arguments.emplace_back(mode);
    command.environment.insert({{"TORCHINDUCTOR_CACHE_DIR", compiled->path() / "inductor"},
                                {"TRITON_CACHE_DIR", compiled->path() / "triton"}});
    return std::make_shared<ForkServer>(command, compiled);
  }

  const Installation& installation_;
  Command command_;
  /// What one parent has learnt for the next.
  TemporaryFolder notes_;
  std::shared_ptr<ForkServer> server_;
  bool has_said_why_ = false;
};

std::shared_ptr<Sampler> python_sampler(const Preparation& preparation, Subject& subject) {
  const auto& [installation, given_stack, declared, no_program] = preparation;
  const Requirements requirements =
      read_requirements(declared.python_packages, declared.requirements);
  const PythonEnvironment python = provide_python(installation, given_stack, requirements);
  subject.notes = requirements.notes;
  Stack stack = given_stack;
  stack.libtorch = python.libtorch;
  Command command{
      {python.interpreter, "-u", installation.resources / "common/harness/python/worker.py",
       declared.sources.at(0), declared.name, installation.driver_library,
       recorder_path(installation, python.libtorch)},
      stack.environment()};
  StringMap& variables = command.environment;
  variables.emplace("PYTHONHASHSEED", "0");
  if (stack.release) variables.emplace("PYTHONNOUSERSITE", "1");
  // Python refuses a cuDNN older than the one that torch was built with, which LibTorch takes.
  if (stack.preloaded_cudnn) variables.emplace("PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK", "1");
  activate(python.interpreter, variables);
  preload_libstdcxx(python.interpreter, variables);
  return std::make_shared<PythonSampler>(installation, stack, command);
}

}  // namespace

WorkloadKind python_kind() {
  return {[](const Installation&, const Declaration&) { return std::optional<Declaration>(); },
          python_sampler};
}

}  // namespace perfrepro

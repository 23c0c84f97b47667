#include <mutex>

#include "matrix/install/package_cache.hpp"
#include "measure/worker_process.hpp"
#include "workloads/kinds.hpp"
#include "workloads/private_view.hpp"
#include "workloads/python_launch.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

class PythonSampler final : public StackSampler {
 public:
  PythonSampler(const Installation& installation, const Stack& stack, Command command)
      : StackSampler(stack), installation_(installation), command_(std::move(command)) {}

  /// Each has an empty compile cache: autotuning varies from run to run, and a cache would freeze
  /// one outcome.
  std::unique_ptr<Worker> start() override {
    const auto folder = kept_ ? kept_ : std::make_shared<TemporaryFolder>();
    Command command = command_;
    expand_scratch(command, folder->path() / "scratch");
    keep_compile_caches_in(folder->path(), command);
    return std::make_unique<WorkerProcess>(command, folder);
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
  [[nodiscard]] bool runs_python() const override { return true; }
  void keep_compile_cache(const std::shared_ptr<TemporaryFolder>& folder) override {
    if (!kept_) kept_ = folder;
  }

 private:
  const Installation& installation_;
  Command command_;
  std::shared_ptr<TemporaryFolder> kept_;
};

}  // namespace

std::shared_ptr<Sampler> python_sampler(const Preparation& preparation, Subject& subject) {
  const Installation& installation = preparation.installation;
  const Declaration& declared = preparation.declared;
  const PythonLaunch launch = launch_python(preparation);
  subject.notes = launch.notes;
  if (preparation.purpose == Purpose::building) return nullptr;
  const Command command{
      {launch.interpreter, "-u", installation.resources / "common/harness/python/worker.py",
       launch.relocated(declared.sources.at(0)), declared.name, installation.driver_library,
       recorder_path(installation, launch.stack.libtorch), bytecode_folder()},
      launch.variables,
      launch.stack.checkout ? launch.relocated(fs::current_path()) : fs::path()};
  return std::make_shared<PythonSampler>(installation, launch.stack,
                                         in_private_view(command, installation));
}

}  // namespace perfrepro

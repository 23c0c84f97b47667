#include <mutex>
#include "matrix/install/package_cache.hpp"
#include "measure/fork_server.hpp"
#include "support/progress.hpp"
#include "workloads/kinds.hpp"
#include "workloads/private_view.hpp"
#include "workloads/python_launch.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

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
  void keep_compile_cache() override { keeps_compiled_ = true; }
  void rest() override { server_.reset(); }

 private:
  /// At first each has an empty compile cache: autotuning is a matter of luck, which a cache would
  /// fix.
  [[nodiscard]] std::shared_ptr<ForkServer> start_server(const char* mode) {
    if (!compiled_ || !keeps_compiled_) compiled_ = std::make_shared<TemporaryFolder>();
    Command command = command_;
    command.arguments.emplace_back(mode);
    expand_scratch(command, compiled_->path() / "scratch");
    keep_compile_caches_in(compiled_->path(), command);
    return std::make_shared<ForkServer>(command, compiled_);
  }

  const Installation& installation_;
  Command command_;
  /// What one parent has learnt for the next.
  TemporaryFolder notes_;
  std::shared_ptr<ForkServer> server_;
  std::shared_ptr<TemporaryFolder> compiled_;
  bool keeps_compiled_ = false;
  bool has_said_why_ = false;
};

std::shared_ptr<Sampler> python_sampler(const Preparation& preparation, Subject& subject) {
  const Installation& installation = preparation.installation;
  const Declaration& declared = preparation.declared;
  const PythonLaunch launch = launch_python(preparation);
  subject.notes = launch.notes;
  if (preparation.purpose == Purpose::building) return nullptr;
  const Command command{
      {launch.interpreter, "-u", installation.resources / "common/harness/python/worker.py",
       launch.relocated(declared.sources.at(0)), declared.name, installation.driver_library,
       recorder_path(installation, launch.stack.libtorch)},
      launch.variables,
      launch.stack.checkout ? launch.relocated(fs::current_path()) : fs::path()};
  return std::make_shared<PythonSampler>(installation, launch.stack,
                                         in_private_view(command, installation));
}

}  // namespace

WorkloadKind python_kind() {
  return {[](const Installation&, const Declaration&) { return std::optional<Declaration>(); },
          python_sampler};
}

}  // namespace perfrepro

#include "workloads/kinds.hpp"

#include <fmt/format.h>

#include "measure/worker_process.hpp"
#include "model/settings.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

class ProgramSampler final : public StackSampler {
 public:
  ProgramSampler(const Stack& stack, Command command, std::shared_ptr<TemporaryFolder> scratch)
      : StackSampler(stack), command_(std::move(command)), scratch_(std::move(scratch)) {}

  std::unique_ptr<Worker> start() override { return std::make_unique<WorkerProcess>(command_); }

  [[nodiscard]] bool takes_setting(const std::string& key) const override {
    return !is_python_setting(key);
  }

 private:
  Command command_;
  std::shared_ptr<TemporaryFolder> scratch_;
};

}  // namespace

void StackSampler::prepare_tracing() {
  if (stack_.libtorch.is_absent())
    throw CannotRunHere("only PyTorch's ops can be recorded, and this stack has no torch");
  if (!(Version(stack_.libtorch.version) < Version("1.7"))) return;
  throw CannotRunHere(fmt::format("recording ops needs PyTorch 1.7 or later, and this is {}",
                                  stack_.libtorch.version));
}

std::optional<Fault> why_not_built(const Declaration& repro, const Stack& stack,
                                   bool for_any_device) {
  if (stack.libtorch.is_absent() && (!repro.takes_packages() || !repro.min_torch.empty()))
    return Fault{Verdict::skipped, "needs LibTorch, and this stack has none"};
  if (Version(stack.libtorch.version) < Version(repro.min_torch)) {
    return Fault{Verdict::skipped, fmt::format("needs LibTorch {} or later, and this is {}",
                                               repro.min_torch, stack.libtorch.version)};
  }
  if (repro.device == "cuda" && !stack.device.is_gpu() && !for_any_device) {
    return Fault{Verdict::skipped, "needs a GPU"};
  }
  return std::nullopt;
}

std::optional<Fault> why_not_for_programs(const StackSpec& stack) {
  const Strings keys = stack.python_keys();
  if (keys.empty()) return std::nullopt;
  return Fault{Verdict::error,
               fmt::format("a C++ repro or a replay is built from the work tree and runs no "
                           "Python, so {} would change nothing: drop {} from the stack",
                           join(keys, " and "), keys.size() == 1 ? "it" : "them")};
}

std::string variable_in(const StringMap& variables, const std::string& name) {
  return variables.count(name) > 0 ? variables.at(name) : environment_variable(name.c_str());
}

void keep_compile_caches_in(const fs::path& folder, Command& command) {
  command.environment.insert(
      {{"TORCHINDUCTOR_CACHE_DIR", folder / "inductor"}, {"TRITON_CACHE_DIR", folder / "triton"}});
}

void expand_scratch(Command& command, const fs::path& folder) {
  const auto expand = [&](std::string& text) {
    text = replace_all(text, "{scratch}", folder.string());
  };
  fs::create_directory(folder);
  for (auto& word : command.arguments) expand(word);
  for (auto& [name, value] : command.environment) expand(value);
}

std::shared_ptr<Sampler> program_sampler(const Preparation& preparation, const StringMap& variables,
                                         std::shared_ptr<TemporaryFolder> scratch) {
  Command command{{preparation.program, protocol::kWorkerFlag}, variables};
  command.environment.merge(preparation.stack.environment());
  if (!scratch) scratch = std::make_shared<TemporaryFolder>();
  expand_scratch(command, scratch->path() / "scratch");
  return std::make_shared<ProgramSampler>(preparation.stack, command, std::move(scratch));
}

protocol::CaseList list_cases(Worker& worker) {
  constexpr double kTimeoutSeconds = 300;
  worker.send(protocol::ListCases{});
  const protocol::Event event = worker.next_event(kTimeoutSeconds);
  if (const auto* skipped = std::get_if<protocol::Skipped>(&event))
    throw CannotRunHere(skipped->reason);
  return std::get<protocol::CaseList>(event);
}

}  // namespace perfrepro

#pragma once

#include <memory>
#include <optional>

#include "matrix/stack.hpp"
#include "measure/sampler.hpp"
#include "support/process.hpp"
#include "workloads/workload.hpp"

/// The kinds of workload. docs/development.md says how to add one.
namespace perfrepro {

struct Preparation {
  const Installation& installation;
  const Stack& stack;
  const Declaration& declared;
  /// The C++ program that was built for it, if it needs one.
  fs::path program;
  Purpose purpose = Purpose::measuring;
};

/// One for each kind. It installs what the workload needs, and throws CannotRunHere or
/// CannotMeasure. If it leaves the subject's cases empty, a worker is asked for them. Unless it is
/// for measuring, there need be no sampler.
using MakeSampler = std::shared_ptr<Sampler>(const Preparation&, Subject&);
MakeSampler repro_sampler, python_sampler, replay_sampler, command_sampler, comparison_sampler;

/// What the samplers of all kinds share: they hold a worker to the stack's LibTorch.
class StackSampler : public Sampler {
 public:
  explicit StackSampler(Stack stack) : stack_(std::move(stack)) {}

  [[nodiscard]] std::optional<std::string> mismatch(const Environment& loaded) const override {
    return stack_.mismatch(loaded);
  }
  void prepare_tracing() override;

 protected:
  [[nodiscard]] const Stack& stack() const { return stack_; }

 private:
  Stack stack_;
};

/// Set if the stack's release or device cannot run it.
std::optional<Fault> why_not_built(const Declaration& repro, const Stack& stack,
                                   bool for_any_device = false);

/// Set if the stack has keys that a C++ program would silently ignore.
std::optional<Fault> why_not_for_programs(const StackSpec& stack);

/// As a program sees it that is started with these variables.
std::string variable_in(const StringMap& variables, const std::string& name);

/// Unless the stack names its own.
void keep_compile_caches_in(const fs::path& folder, Command& command);

/// Makes the folder, and puts its path for `{scratch}` in the arguments and the stack's variables.
void expand_scratch(Command& command, const fs::path& folder);

/// Starts a built program for each worker. `scratch` holds files that they need.
std::shared_ptr<Sampler> program_sampler(const Preparation& preparation,
                                         const StringMap& variables = {},
                                         std::shared_ptr<TemporaryFolder> scratch = {});

/// Asks a fresh worker. Throws CannotRunHere or CannotMeasure.
protocol::CaseList list_cases(Worker& worker);

}  // namespace perfrepro

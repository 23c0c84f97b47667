#include <fmt/format.h>

#include "judge/intervals.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/queue.hpp"
#include "support/withheld_values.hpp"
#include "workloads/command/outside.hpp"
#include "workloads/command/steps.hpp"

namespace perfrepro {
namespace {

/// A script makes its own tensors, long before and after anything could convert them.
constexpr std::array<const char*, 2> kKeysOfInputs = {"dtype", "channels_last"};

class CommandSampler final : public StackSampler {
 public:
  CommandSampler(const Installation& installation, const Stack& stack, CommandLaunch launch,
                 StepPlan plan)
      : StackSampler(stack),
        installation_(installation),
        launch_(std::move(launch)),
        plan_(std::move(plan)) {}

  std::unique_ptr<Worker> start(Isolation isolation) override {
    if (plan_.json.empty()) return start_outside_worker(launch_, plan_.remark, loaded_);
    if (!next_.compile_cache || isolation != Isolation::shared) {
      if (!next_.compile_cache || !keeps_compiled_)
        next_.compile_cache = std::make_shared<TemporaryFolder>();
      if (plan_.compiles) ++next_.parent;
    }
    next_.starts_alone = isolation == Isolation::cold;
    // Its start is dear, and its steps are less even than the calls of a benchmark. After the
    // first processes, the stopping rule knows better.
    constexpr double kLonger = 3;
    next_.least_stretch = started_++ < kFewestForSame ? kLonger : 1;
    return start_step_worker(launch_, plan_, next_);
  }

  void prepare_tracing() override {
    if (!plan_.json.empty()) prepare_recorder(installation_);
  }

  [[nodiscard]] bool takes_setting(const std::string& key) const override {
    return !contains(kKeysOfInputs, key);
  }
  void keep_compile_cache() override { keeps_compiled_ = true; }

 private:
  const Installation& installation_;
  CommandLaunch launch_;
  StepPlan plan_;
  StepWorkerStart next_;
  std::size_t started_ = 0;
  bool keeps_compiled_ = false;
  std::optional<Environment> loaded_;
};

/// Every stack gets the plan of the first, so that all time the same thing.
StepPlan plan_for(const Declaration& declared, const CommandLaunch& launch, const Stack& stack) {
  static std::map<std::string, StepPlan> plans;
  const CommandSpec& spec = launch.spec;
  const std::string key = declared.name + '\n' + spec.identity(declared.folder);
  if (plans.count(key) > 0) return plans.at(key);
  progress(
      fmt::format("`{}` will be started several times, two at once, and may be stopped early.\n{}",
                  shell_line(is_printed_text_shared() ? shared_command(spec.words) : spec.words),
                  launch.command.launcher.empty()
                      ? "What it writes reaches your real files."
                      : "What it writes is discarded, unless you add --keep-writes."));
  StepPlan plan{{}, "it is timed whole"};
  if (!spec.figure.empty()) {
    plan.remark = spec.higher_is_better
                      ? "the figure is taken as units a second, and shown as the time for one"
                      : "the figure is taken as milliseconds";
  } else if (spec.steps != "none") {
    const ActivityTicket ticket(Activity::building);
    plan = find_steps(launch, {stack.device, 0, stack.spec.settings()});
  }
  return plans[key] = plan;
}

/// As far as they are known without running it.
void name_cases(const CommandSpec& spec, Subject& subject) {
  const std::string& name = subject.workload;
  if (spec.figure.empty() && (spec.steps.empty() || spec.steps == "auto")) {
    throw CannotRunHere(fmt::format(
        "listing runs no command; it has {0}/step if it takes steps, and else {0}/whole", name));
  }
  subject.cpu_cases = subject.gpu_cases = {name + (!spec.figure.empty()   ? "/figure"
                                                   : spec.steps == "none" ? "/whole"
                                                                          : "/step")};
}

std::shared_ptr<Sampler> command_sampler(const Preparation& preparation, Subject& subject) {
  for (const char* key : kKeysOfInputs) {
    if (preparation.stack.spec.value(key).empty()) continue;
    throw CannotMeasure(fmt::format(
        "the stack's key {} cannot be applied to a command: use the script's own option", key));
  }
  if (preparation.purpose == Purpose::listing) {
    name_cases(preparation.declared.command.value(), subject);
    return nullptr;
  }
  const PythonLaunch python = launch_python(preparation);
  if (preparation.purpose == Purpose::building) return nullptr;
  CommandLaunch launch = launch_command(preparation, python);
  StepPlan plan = plan_for(preparation.declared, launch, python.stack);
  subject.notes = python.notes;
  const char* own_name = !plan.json.empty()           ? "step"
                         : launch.spec.figure.empty() ? "whole"
                                                      : "figure";
  subject.cpu_cases = subject.gpu_cases = {subject.workload + "/" + own_name};
  if (!plan.json.empty() && !plan.uses_gpu && subject.device.is_gpu()) {
    subject.device = {};
    subject.notes.emplace_back("the command does not use the GPU, so it is judged as on a CPU");
  }
  return std::make_shared<CommandSampler>(preparation.installation, python.stack, std::move(launch),
                                          std::move(plan));
}

}  // namespace

WorkloadKind command_kind() {
  return {[](const Installation&, const Declaration&) { return std::optional<Declaration>(); },
          command_sampler};
}

}  // namespace perfrepro

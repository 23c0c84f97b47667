#include <fmt/format.h>

#include <climits>
#include <deque>
#include <nlohmann/json.hpp>

#include "judge/compare_rule.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/withheld_values.hpp"
#include "workloads/command/later_run.hpp"
#include "workloads/command/profiling.hpp"
#include "workloads/command/server.hpp"
#include "workloads/command/timer_runs.hpp"

namespace perfrepro {
namespace {

/// A script makes its own tensors, long before and after anything could convert them.
constexpr std::array<const char*, 2> kKeysOfInputs = {"dtype", "channels_last"};

/// What is known of one command. A bisection meets the same stack again and again.
struct KnownCommand {
  SharedPlan plan;
  std::map<std::string, FirstRun> first_runs;
};

KnownCommand& known_command(const Declaration& declared, const CommandLaunch& launch) {
  static std::map<std::string, KnownCommand> commands;
  const CommandSpec& spec = launch.spec;
  const auto [known, is_new] = commands.try_emplace(
      declared.name + '\n' + (spec.has_rival ? "" : spec.identity(declared.folder)));
  if (is_new) {
    progress(
        fmt::format("`{}` will be started several times, and may be stopped early.\n{}",
                    shell_line(is_printed_text_shared() ? shared_command(spec.words) : spec.words),
                    launch.command.launcher.empty()
                        ? "What it writes reaches your real files."
                        : "What it writes is discarded, unless you add --keep-writes."));
  }
  return known->second;
}

/// Its cases, if those are known without running it.
Strings plain_cases(const CommandSpec& spec) {
  return spec.steps == "none"
             ? Strings{"whole"}
             : mapped(figures_of(spec), [](const auto& figure) { return figure.name(); });
}

FirstRun first_plain_run(const CommandLaunch& launch, const protocol::Setup& setup,
                         SharedPlan& plan) {
  constexpr double kSecondsToAnswer = 5;
  const CommandSpec& spec = launch.spec;
  const RunPlan describing{/*records_steps=*/false, /*describes=*/true};
  FirstRun first;
  first.remark = "it is timed whole";
  const auto describe = [&](CommandRun& run) {
    const Description description = run.describe(0, kSecondsToAnswer);
    first.environment = description.environment;
    first.fault = description.fault;
    return first;
  };
  if (launch.server) {
    ServerRun run(launch, setup, describing);
    run.take_turn();
    describe(run.server());
    first.footprint = run.footprint();
    first.allowed_company = run.allowed_company();
    return first;
  }
  CommandRun run(launch, setup, describing);
  if (spec.figures.empty()) {
    await_end(run, spec);
    return describe(run);
  }
  FigureReadings figures(spec);
  // It may slow down late, and nothing tells when it will end.
  figures.follow(run, 0, setup.watch_seconds / 2);
  first.samples = figures.samples();
  first.figures_seen = run.ended() ? 0 : figures.fewest();
  plan.figures_needed = std::max(plan.figures_needed, figures.needed(default_tolerance(false) / 2));
  return describe(run);
}

Strings cases_found(const CommandLaunch& launch, const FirstRun& first) {
  Strings names = first.marker     ? Strings{"job", "step"}
                  : first.is_suite ? Strings{}
                                   : Strings{"whole"};
  for (const Timer& timer : first.timers) names.push_back(timer.name);
  for (auto& name : names) name.insert(0, launch.workload + "/");
  return names;
}

/// For a case that a run gave no sample of.
protocol::Skipped absence_of(const std::string& name, const CommandLaunch& launch,
                             const FirstRun& first) {
  constexpr std::size_t kMostCasesNamed = 8;
  const std::string own = within_workload(name);
  if (const Timer* timer = find_timer(first.timers, own)) {
    return {name,
            timer->failure ? "it failed: " + as_output(*timer->failure)
                           : "it did not come up again in a later run of the command",
            /*is_error=*/true};
  }
  if (!first.is_suite && contains(Strings{"job", "step", "whole"}, own))
    return {name, first.marker ? "it is timed by its steps" : "it has no steps"};
  return {name,
          "there is no such case; it has " + first_few(cases_found(launch, first), kMostCasesNamed),
          /*is_error=*/true};
}

/// Runs the command when it is asked for an event.
class CommandWorker final : public Worker {
 public:
  CommandWorker(const CommandLaunch& launch, const std::string& stack, KnownCommand& known)
      : launch_(launch), stack_(stack), known_(known) {}

  void send(const protocol::Request& request) override {
    if (const auto* setup = std::get_if<protocol::Setup>(&request)) setup_ = *setup;
    if (const auto* job = std::get_if<protocol::TracingJob>(&request)) tracing_ = *job;
    if (const auto* job = std::get_if<protocol::TimingJob>(&request)) job_ = *job;
  }

  protocol::Event next_event(double /*timeout_seconds*/) override {
    if (tracing_) {
      profile_command(launch_, setup_, *tracing_, first_run(), known_.plan);
      return protocol::Done{};
    }
    if (!job_) return ready();
    if (events_.empty()) take_turn();
    protocol::Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

  void hold() override {}
  void wait_for_exit(double /*timeout_seconds*/) override {}

 private:
  FirstRun& first_run() {
    const std::string key = json_line({stack_, launch_.spec.words, launch_.commit,
                                       setup_.device.gpu, setup_.threads, setup_.settings});
    if (const auto found = known_.first_runs.find(key); found != known_.first_runs.end())
      return found->second;
    return known_.first_runs[key] = plain_cases(launch_.spec).empty()
                                        ? watch_first_run(launch_, setup_, known_.plan)
                                        : first_plain_run(launch_, setup_, known_.plan);
  }

  protocol::Ready ready() try {
    const FirstRun& first = first_run();
    return {first.environment, first.footprint, cases_found(launch_, first), first.fault,
            first.allowed_company};
  } catch (const CannotMeasure& error) {
    return {{}, {}, {}, Fault{Verdict::error, error.what()}};
  }

  /// Nothing while its run waits for another turn.
  std::optional<ProcessSamples> run_on(FirstRun& first) {
    if (run_) return run_->take_turn();
    const Round& round = job_->round;
    const std::size_t asked = round.most_calls();
    const protocol::Company company = job_->company.within(first.allowed_company);
    // The first process ran alone, so its ratio would be far noisier than those from turns.
    const bool needs_own_run =
        company.takes_turns || asked > 0 || contains(round.deciding, Metric::first_call) ||
        (first.marker && first.environment.on_gpu() && contains(round.deciding, Metric::device));
    if (round.cases.empty()) return ProcessSamples{};
    ProcessSamples samples = std::exchange(first.samples, {});
    if (!samples.empty() && !needs_own_run) return samples;
    has_company_ = company.has_partner;
    if (first.marker) {
      run_ = std::make_unique<LaterRun>(launch_, setup_, first, known_.plan, round, company);
    } else if (!first.timers.empty()) {
      run_ = std::make_unique<TimerRun>(launch_, setup_, first, known_.plan, round, company);
    } else if (launch_.server) {
      run_ = std::make_unique<ServerRun>(launch_, setup_, RunPlan{}, company);
    }
    if (run_) return run_->take_turn();
    if (launch_.spec.figures.empty())
      return {{{"whole", whole_sample(time_runs(launch_, setup_, asked), first.remark)}}};
    CommandRun run(launch_, setup_, {});
    FigureReadings figures(launch_.spec);
    figures.follow(run, std::max(asked, known_.plan.figures_needed));
    return figures.samples();
  }

  void take_turn() {
    FirstRun& first = first_run();
    const Strings& cases = job_->round.cases;
    try {
      auto samples = run_on(first);
      if (!samples) {
        events_ = {protocol::Waiting{cases, run_->progress()}};
        return;
      }
      run_.reset();
      report(std::move(*samples), first);
    } catch (const CannotMeasure& error) {
      run_.reset();
      if (std::exchange(has_company_, false)) {
        // The two may have wanted the same port. It tries alone once its partner has ended.
        first.allowed_company = {};
        events_ = {protocol::Waiting{cases, INT_MAX}};
      } else {
        events_ = {protocol::Ready{{}, {}, {}, Fault{Verdict::error, error.what()}},
                   protocol::Done{}};
      }
    }
  }

  void report(ProcessSamples samples, const FirstRun& first) {
    // The job of a program with no steps is all of it.
    if (samples.count("whole") > 0) samples["job"] = samples.at("whole");
    for (const auto& name : job_->round.cases) {
      auto sampled = samples.extract(within_workload(name));
      events_.emplace_back(protocol::Began{name});
      if (!sampled) {
        events_.emplace_back(absence_of(name, launch_, first));
        continue;
      }
      sampled.mapped().case_name = name;
      sampled.mapped().notes.figures_seen = first.figures_seen;
      events_.emplace_back(std::move(sampled.mapped()));
    }
    for (const auto& name : job_->to_check) {
      const char* reason =
          "a command's right result is not known, so `compare` holds one side's losses to the "
          "other's";
      events_.emplace_back(protocol::Checked{name, {{}, 0, 0, true, reason, true}});
    }
    for (const auto& note : first.notes) events_.emplace_back(protocol::Note{note});
    events_.emplace_back(protocol::Done{});
  }

  const CommandLaunch& launch_;
  const std::string& stack_;
  KnownCommand& known_;
  protocol::Setup setup_;
  std::optional<protocol::TimingJob> job_;
  std::optional<protocol::TracingJob> tracing_;
  std::unique_ptr<RunInTurns> run_;
  bool has_company_ = false;
  std::deque<protocol::Event> events_;
};

class CommandSampler final : public StackSampler {
 public:
  CommandSampler(const Stack& stack, CommandLaunch launch, KnownCommand& known)
      : StackSampler(stack), launch_(std::move(launch)), known_(known) {}

  std::unique_ptr<Worker> start() override {
    return std::make_unique<CommandWorker>(launch_, stack().spec.text, known_);
  }
  void prepare_tracing() override {}
  [[nodiscard]] bool runs_python() const override { return true; }
  [[nodiscard]] bool takes_setting(const std::string& key) const override {
    return !contains(kKeysOfInputs, key);
  }

 private:
  CommandLaunch launch_;
  KnownCommand& known_;
};

void name_cases(const CommandSpec& spec, Purpose purpose, Subject& subject) {
  const std::string prefix = subject.workload + "/";
  Strings& cases = subject.cpu_cases;
  if (const Strings names = plain_cases(spec); !names.empty()) {
    for (const auto& name : names) cases.push_back(prefix + name);
  } else if (purpose != Purpose::listing) {
    cases = {prefix + "job", prefix + "step", prefix + "whole"};
    subject.finds_cases_by_running = true;
  } else if (spec.is_automatic()) {
    throw CannotRunHere(
        fmt::format("listing runs no command; it has {0}job and {0}step if it takes steps, and "
                    "else {0}whole, beside its own timers",
                    prefix));
  } else {
    cases = {prefix + "job", prefix + "step"};
  }
  subject.gpu_cases = cases;
}

}  // namespace

std::shared_ptr<Sampler> command_sampler(const Preparation& preparation, Subject& subject) {
  for (const char* key : kKeysOfInputs) {
    if (preparation.stack.spec.value(key).empty()) continue;
    throw CannotMeasure(fmt::format(
        "the stack's key {} cannot be applied to a command: use the script's own option", key));
  }
  if (preparation.purpose != Purpose::building)
    name_cases(preparation.declared.command.value(), preparation.purpose, subject);
  if (preparation.purpose == Purpose::listing) return nullptr;
  const PythonLaunch python = launch_python(preparation);
  if (preparation.purpose == Purpose::building) return nullptr;
  CommandLaunch launch = launch_command(preparation, python);
  subject.notes = python.notes;
  KnownCommand& known = known_command(preparation.declared, launch);
  return std::make_shared<CommandSampler>(python.stack, std::move(launch), known);
}

}  // namespace perfrepro

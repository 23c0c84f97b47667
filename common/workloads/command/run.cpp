#include "workloads/command/run.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "machine/gpu.hpp"
#include "machine/host.hpp"
#include "matrix/install/package_cache.hpp"
#include "model/files/result_json.hpp"
#include "model/settings.hpp"
#include "support/errors.hpp"
#include "support/guardian.hpp"
#include "workloads/command/google_benchmark.hpp"
#include "workloads/command/http_probe.hpp"
#include "workloads/command/suite_files.hpp"
#include "workloads/private_view.hpp"

namespace perfrepro {
namespace {

constexpr const char* kRunVariable = "PERFREPRO_RUN";
constexpr const char* kGoogleBenchmarkReport = "benchmarks.json";
constexpr double kAnswerPollSeconds = 0.05;
constexpr double kMoment = 0.001;

bool is_python_script(const fs::path& program) {
  std::array<char, 512> start{};
  std::ifstream(program).getline(start.data(), start.size());
  return starts_with(start.data(), "#!") && includes(start.data(), "python");
}

/// The words that start the program with the stack's Python, if it is Python's.
Strings program_words(const std::string& name, const fs::path& folder, const PythonLaunch& python) {
  if (name == "python" || name == "python3") return {python.interpreter};
  // Wheels that perfrepro installs have no console scripts.
  if (name == "torchrun") return {python.interpreter, "-m", "torch.distributed.run"};
  if (const std::string runner = runner_of(folder / name); !runner.empty())
    return {python.interpreter, "-m", runner, name};
  const Strings places =
      includes(name, "/") ? Strings{folder} : split(variable_in(python.variables, "PATH"), ':');
  std::error_code absent;
  for (const auto& place : places) {
    const fs::path program = fs::absolute(fs::path(place) / name);
    if (!fs::is_regular_file(program, absent) || access(program.c_str(), X_OK) != 0) continue;
    return is_python_script(program) ? Strings{python.interpreter, program} : Strings{program};
  }
  if (name == "pytest") return {python.interpreter, "-m", name};
  if (fs::exists(folder / name, absent)) {
    throw CannotMeasure(fmt::format("{0} is not a program that can be started: write `-- {1} {0}`",
                                    name, ends_with(name, ".py") ? "python" : "bash"));
  }
  throw CannotMeasure(fmt::format(
      "there is no program '{}' on PATH or in the stack: correct its name, or add its package "
      "with --with. Each word after `--` is one argument, and no shell reads them",
      name));
}

/// A script chooses its own device, so it is shown only the one that it is to use.
void show_only(Device device, StringMap& variables) {
  if (device.gpu == 0) return;
  const Strings visible = split(variable_in(variables, "CUDA_VISIBLE_DEVICES"), ',');
  const auto index = static_cast<std::size_t>(device.gpu);
  variables["CUDA_VISIBLE_DEVICES"] = !device.is_gpu()         ? ""
                                      : index < visible.size() ? visible[index]
                                                               : std::to_string(index);
}

/// Of a command that starts no Python.
Environment machine_alone(const protocol::Setup& setup, const std::string& commit) {
  Environment environment;
  if (!commit.empty()) environment.facts["git"] = commit;
  environment[Fact::device] = setup.device.kind();
  environment[Fact::cpu] = cpu_model();
  environment[Fact::system] = operating_system();
  environment[Fact::threads] = std::to_string(setup.threads > 0 ? setup.threads : usable_cores());
  environment.name_cpu_hardware();
  if (const auto gpu = setup.device.is_gpu() ? find_gpu(setup.device.gpu) : std::nullopt) {
    environment[Fact::gpu] = gpu->name;
    environment[Fact::hardware] = slugify(gpu->name);
  }
  return environment;
}

Description read_description(const fs::path& file) {
  const JsonNode node = JsonNode::load(file);
  const JsonNode loaded = node.at("environment");
  if (loaded.find("failed")) throw CannotMeasure(loaded.text_of("failed"));
  Description description{read_as<Environment>(loaded),
                          {},
                          read_as<CaseNotes>(node).compile_phases,
                          node.at("seconds").number()};
  if (node.find("failed")) description.fault = {Verdict::error, node.text_of("failed")};
  if (node.find("skipped")) description.fault = {Verdict::skipped, node.text_of("skipped")};
  return description;
}

Command command_on_stack(Strings words, const Preparation& preparation,
                         const PythonLaunch& python) {
  const Installation& installation = preparation.installation;
  const Declaration& declared = preparation.declared;
  const fs::path folder = python.relocated(declared.folder);
  for (auto& word : words) {
    word = python.relocated_argument(word, declared.folder);
  }
  Command command{program_words(words.at(0), folder, python), python.variables, folder};
  command.arguments.insert(command.arguments.end(), words.begin() + 1, words.end());
  StringMap& variables = command.environment;
  const std::string others = variable_in(variables, "PYTHONPATH");
  variables["PYTHONPATH"] = (installation.resources / "common/harness/python/startup").string() +
                            (others.empty() ? "" : ":" + others);
  variables["PWD"] = folder;
  if (!declared.command->figures.empty()) variables.emplace("PYTHONUNBUFFERED", "1");
  if (!python.stack.may_use_other_gpus) show_only(python.stack.device, variables);
  return in_private_view(command, installation);
}

}  // namespace

CommandLaunch launch_command(const Preparation& preparation, const PythonLaunch& python) {
  const CommandSpec& spec = preparation.declared.command.value();
  CommandLaunch launch{
      spec,
      preparation.declared.name,
      command_on_stack(spec.words, preparation, python),
      {{"driver", preparation.installation.driver_library}, {"bytecode", bytecode_folder()}},
      python.stack.checkout ? python.stack.checkout->commit() : ""};
  if (!spec.serve.empty())
    launch.server = command_on_stack(split_words(spec.serve), preparation, python);
  return launch;
}

CommandRun::CommandRun(const CommandLaunch& launch, const protocol::Setup& setup,
                       const RunPlan& plan)
    : launch_(launch), setup_(setup) {
  Json job = launch.job;
  job.update({{"records_steps", plan.records_steps},
              {"records_timers", plan.records_timers},
              {"only", plan.only},
              {"profiled", plan.profiled},
              {"describes", plan.describes},
              {"on_gpu", setup.device.is_gpu()},
              {"threads", setup.threads},
              {"settings", setup.settings},
              {"table", settings_for_python()}});
  if (const auto& marker = plan.pauses_at) {
    job["turns"] = {{"marker", marker->fields()}, {"seconds", plan.turn_seconds}};
    turns_.emplace(folder_.path());
  }
  write_json_file(folder_.path() / "job.json", job);
  write_file_atomically(folder_.path() / "requests.json", "{}");

  Command command = launch.command;
  expand_scratch(command, scratch());
  if (plan.records_timers) {
    command.environment.merge(
        google_benchmark_variables(folder_.path() / kGoogleBenchmarkReport, plan.only));
  }
  if (plan.has_empty_compile_cache) keep_compile_caches_in(folder_.path(), command);
  // The user's own job may be holding the default port.
  command.environment.insert({guardian_mark(), {"PET_MASTER_PORT", unused_port()}});
  command.environment[kRunVariable] = folder_.path();
  if (!setup.profiles.empty()) command.environment["PERFREPRO_PROFILES"] = setup.profiles;
  if (setup.threads > 0) {
    // XLA reads the last.
    for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS",
                             "TF_NUM_INTEROP_THREADS", "PJRT_NPROC"})
      command.environment.emplace(name, std::to_string(setup.threads));
  }
  child_ = std::make_unique<Child>(command);
  clock_ = Stopwatch();
  started_at_ =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  own_clock_ = OwnClock(started_at_);
  child_->close_input();
  child_->split_lines_at_returns();
}

CommandRun::~CommandRun() {
  // At once: a handler of SIGTERM, or the rest of a wrapper, might save or upload its results.
  child_->kill_at_once();
  kill_all_with(kRunVariable, folder_.path());
}

std::optional<Child::Line> CommandRun::next_line(double seconds) {
  constexpr std::size_t kKeptLines = 12;
  constexpr std::size_t kKeptLetters = 300;
  auto line = child_->next_line(seconds);
  if (ended() && !lifetime_) lifetime_ = clock_.seconds();
  if (line && !trim(line->text).empty()) {
    printed_.push_back(line->text.substr(0, kKeptLetters));
    if (printed_.size() > kKeptLines) printed_.pop_front();
  }
  return line;
}

void CommandRun::wait(double seconds) {
  // A child that it left behind may hold its output open, so its end is looked for. Doing that
  // seldom costs a long run under 1% of its time, and doing it often would take the program's core.
  for (const Stopwatch waited; !ended() && !is_paused_ && waited.seconds() < seconds;) {
    const double patience = std::clamp(clock_.seconds() / 200, kMoment, kAnswerPollSeconds);
    if (next_line(turns_ ? kMoment : patience) || !turns_) continue;
    if (const auto told = turns_->await_pause(patience)) {
      last_pause_ = *told;
      // Its idle threads would spin, and its loader's workers get ahead.
      pause();
    }
  }
  while (ended() && next_line(0)) {
  }
}

void CommandRun::pause() {
  child_->freeze();
  is_paused_ = true;
}

void CommandRun::resume(int core) {
  if (!std::exchange(is_paused_, false)) return;
  child_->thaw();
  if (turns_) turns_->resume(core);
}

double CommandRun::seconds() const {
  return own_clock_.reading_at(started_at_ + lifetime_.value_or(clock_.seconds()));
}

std::vector<fs::path> CommandRun::files_ending(const char* extension) const {
  return filtered(folder_entries(folder_.path()),
                  [&](const fs::path& file) { return file.extension() == extension; });
}

const std::map<pid_t, Timeline>& CommandRun::timelines() {
  for (const auto& file : files_ending(".spans")) {
    const pid_t process = std::atoi(file.stem().c_str());
    std::ifstream stream(file);
    std::ostringstream added;
    added << stream.seekg(bytes_read_[process]).rdbuf();
    bytes_read_[process] +=
        static_cast<std::streamoff>(add_spans(timelines_[process], added.str(), own_clock_));
  }
  if (ended() && timelines_.count(0) == 0) {
    if (const auto report = try_read_file(folder_.path() / kGoogleBenchmarkReport))
      timelines_[0] = read_google_benchmarks(*report);
  }
  return timelines_;
}

std::vector<Timer> CommandRun::timers(TimerNames& names) {
  std::vector<const Timeline*> all;
  for (const auto& [process, timeline] : timelines()) all.push_back(&timeline);
  std::vector<Timer> timers = timers_in(all, names);
  // In a part of the readings, the first would weigh too much.
  for (Timer& timer : timers) timer.is_summed = timer.is_summed && ended();
  return timers;
}

void CommandRun::request(const std::string& name, const Json& value) {
  requests_[name] = json_line(value);
  Json all;
  for (const auto& [key, text] : requests_) all[key] = Json::parse(text);
  write_file_atomically(folder_.path() / "requests.json", json_line(all));
}

std::optional<JsonNode> CommandRun::await_pass() {
  const fs::path file = folder_.path() / "pass.json";
  for (const Stopwatch waited;
       !fs::exists(file) && !ended() && waited.seconds() < launch_.spec.timeout_seconds;)
    wait(kAnswerPollSeconds);
  return fs::exists(file) ? std::optional(JsonNode::load(file)) : std::nullopt;
}

Description CommandRun::describe(pid_t process, double seconds) {
  request("describe", true);
  const fs::path own = folder_.path() / (std::to_string(process) + ".loaded");
  const auto has_answered = [&] {
    return process != 0 ? fs::exists(own) : !files_ending(".loaded").empty();
  };
  const Stopwatch waited;
  while (!has_answered() && !ended() && waited.seconds() < seconds) wait(kAnswerPollSeconds);
  if (fs::exists(own)) return read_description(own);
  // A launcher or a helper may have been quicker than the process that does the work.
  wait(std::min(waited.seconds() + kAnswerPollSeconds, seconds - waited.seconds()));
  std::optional<Description> best;
  for (const auto& file : files_ending(".loaded")) {
    Description other = read_description(file);
    const auto weight = [](const Description& one) {
      // A helper may run in an environment of its own.
      return std::pair(one.environment.imported.size(),
                       one.environment.facts.count("stray_import") == 0);
    };
    if (!best || weight(other) > weight(*best)) best = std::move(other);
  }
  return best.value_or(Description{machine_alone(setup_, launch_.commit)});
}

void CommandRun::fail(const std::string& cause) const {
  if (printed_.empty()) throw CannotMeasure(cause + "; it printed nothing");
  throw CannotMeasure(cause + "\nits last lines:\n" +
                      as_output(join(Strings(printed_.begin(), printed_.end()), "\n")));
}

void CommandRun::fail_with_status(const std::string& when) const {
  const bool lacks_module = !printed_.empty() && includes(printed_.back(), "No module named");
  fail(fmt::format("the command failed with {}{}{}: {}", ended().value().text(),
                   when.empty() ? "" : " ", when,
                   lacks_module ? "--with PACKAGE adds a package to the stack"
                                : "it must run by itself on this stack"));
}

}  // namespace perfrepro

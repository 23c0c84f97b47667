#include "workloads/command/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "matrix/install/package_cache.hpp"
#include "model/settings.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/guardian.hpp"
#include "workloads/private_view.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

constexpr const char* kRunVariable = "PERFREPRO_RUN";

std::string variable_in(const StringMap& variables, const char* name) {
  return variables.count(name) > 0 ? variables.at(name) : environment_variable(name);
}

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
  const Strings places =
      includes(name, "/") ? Strings{folder} : split(variable_in(python.variables, "PATH"), ':');
  std::error_code absent;
  for (const auto& place : places) {
    const fs::path program = fs::absolute(fs::path(place) / name);
    if (!fs::is_regular_file(program, absent) || access(program.c_str(), X_OK) != 0) continue;
    return is_python_script(program) ? Strings{python.interpreter, program} : Strings{program};
  }
  if (fs::exists(folder / name, absent)) {
    throw CannotMeasure(fmt::format("{0} is not a program that can be started: write `-- {1} {0}`",
                                    name, ends_with(name, ".py") ? "python" : "bash"));
  }
  throw CannotMeasure(fmt::format(
      "there is no program '{}' on PATH or in the stack: correct its name, or add its package "
      "with --with. Each word after `--` is one argument, and no shell reads them",
      name));
}

/// Two launchers that are alive at once would both take the default port.
std::string unused_port() {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool is_bound =
      bind(listener.get(), generic, size) == 0 && getsockname(listener.get(), generic, &size) == 0;
  return is_bound ? std::to_string(ntohs(address.sin_port)) : "29500";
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

/// Both ends stay open here, so that neither side waits for the other to open it.
Descriptor named_pipe(const fs::path& path) {
  Descriptor pipe(
      mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0 ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (!pipe)
    throw CannotMeasure("cannot make the pipe " + path.string() + "; set TMPDIR elsewhere");
  return pipe;
}

}  // namespace

CommandLaunch launch_command(const Preparation& preparation, const PythonLaunch& python) {
  const Installation& installation = preparation.installation;
  const Declaration& declared = preparation.declared;
  const CommandSpec& spec = declared.command.value();
  const fs::path folder = python.relocated(declared.folder);
  Strings words = spec.words;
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
  if (!spec.figure.empty()) variables.emplace("PYTHONUNBUFFERED", "1");
  show_only(python.stack.device, variables);
  return {spec,
          declared.name,
          in_private_view(command, installation),
          {{"name", declared.name},
           {"driver", installation.driver_library},
           {"recorder", recorder_path(installation, python.stack.libtorch)},
           {"bytecode", bytecode_folder()}},
          python.stack.checkout ? python.stack.checkout->commit() : ""};
}

void drop_own_facts(Environment& loaded) {
  for (const char* key : {"first_step_end", "gpu_bytes"}) loaded.facts.erase(key);
}

CommandRun::CommandRun(const CommandLaunch& launch, const protocol::Setup& setup, Json task,
                       bool listens, const StringMap& variables)
    : requests_(named_pipe(folder_.path() / "requests")) {
  task.update(Json(launch.job));
  task["settings"] = setup.settings;
  task["table"] = settings_for_python();
  write_json_file(folder_.path() / "job.json", task);
  Descriptor events = named_pipe(folder_.path() / "events");

  Command command = launch.command;
  expand_scratch(command, folder_.path() / "scratch");
  command.environment.insert(variables.begin(), variables.end());
  command.environment.insert({guardian_mark(), {"PET_MASTER_PORT", unused_port()}});
  command.environment[kRunVariable] = folder_.path();
  if (!setup.profiles.empty()) command.environment["PERFREPRO_PROFILES"] = setup.profiles;
  if (setup.threads > 0) {
    // XLA reads the last.
    for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS",
                             "TF_NUM_INTEROP_THREADS", "NPROC"})
      command.environment.emplace(name, std::to_string(setup.threads));
  }
  child_ = std::make_unique<Child>(command);
  started_at_ =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  child_->close_input();
  child_->split_lines_at_returns();
  if (listens) child_->take_events_from(std::move(events));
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
  if (line && line->stream != Child::Stream::events && !trim(line->text).empty()) {
    printed_.push_back(line->text.substr(0, kKeptLetters));
    if (printed_.size() > kKeptLines) printed_.pop_front();
  }
  return line;
}

std::optional<std::string> CommandRun::next_event(double seconds) {
  const Stopwatch waited;
  while (auto line = next_line(seconds - waited.seconds())) {
    if (line->stream == Child::Stream::events) return std::move(line->text);
  }
  return std::nullopt;
}

void CommandRun::send(const protocol::Request& request) {
  if (std::exchange(is_held_, false)) {
    signal_claimant(SIGCONT);
    child_->thaw();
  }
  if (!requests_.write_all(protocol::to_line(request) + '\n')) fail("its pipe is broken");
}

void CommandRun::hold() {
  child_->freeze();
  signal_claimant(SIGSTOP);
  is_held_ = true;
}

void CommandRun::ask_to_describe() { write_file_atomically(folder_.path() / "describe", ""); }

/// A launcher may have put it into a process group of its own.
void CommandRun::signal_claimant(int number) const {
  std::error_code unclaimed;
  const int group = std::atoi(fs::read_symlink(folder_.path() / "claim", unclaimed).c_str());
  if (group > 1 && group != getpgrp()) kill(-group, number);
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

#include "workloads/python_launch.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "machine/host.hpp"
#include "matrix/git/untracked_files.hpp"
#include "matrix/install/layer.hpp"
#include "matrix/install/python_environment.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/queue.hpp"
#include "support/withheld_values.hpp"
#include "workloads/private_view.hpp"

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
void activate(const PythonEnvironment& python, StringMap& variables) {
  const fs::path& interpreter = python.interpreter;
  const fs::path prefix = fs::canonical(interpreter).parent_path().parent_path();
  if (fs::exists(prefix / "conda-meta")) variables.emplace("CONDA_PREFIX", prefix);
  variables.emplace("PATH", join(python.program_folders, ":") + ":" + environment_variable("PATH"));
}

/// `uv run` would take the project's own environment, and so the same one on both sides.
void steer_uv_run(const fs::path& environment, StringMap& variables) {
  variables.insert({{"UV_PROJECT_ENVIRONMENT", environment}, {"UV_NO_SYNC", "1"}});
  if (fs::exists(environment / "pyvenv.cfg")) variables.emplace("VIRTUAL_ENV", environment);
}

/// Where the path begins in a word such as `--config=a.yaml`.
std::size_t path_start(const std::string& word) {
  return starts_with(word, "-") && includes(word, "=") ? word.find('=') + 1 : 0;
}

void check_out(const Declaration& declared, const fs::path& work_tree, PythonLaunch& launch) {
  const std::string ref = launch.stack.spec.value("git");
  if (work_tree.empty()) {
    throw CannotMeasure(
        fmt::format("git={} needs a workload in a git repository, and {} is in none", ref,
                    declared.folder.string()));
  }
  const auto checkout = std::make_shared<Checkout>(work_tree, ref);
  if (ref != checkout->commit())
    launch.notes.push_back(fmt::format("git={} is commit {}", ref, checkout->commit()));
  if (const std::string undone = launch.stack.spec.value(kRevertKey); !undone.empty())
    checkout->revert(undone);
  launch.stack.checkout = checkout;
}

void build_checkout(const std::string& line, const Installation& installation,
                    const PythonLaunch& launch) {
  Command build{{"/usr/bin/env", "--"}, launch.variables, launch.stack.checkout->folder()};
  for (const auto& word : split_words(line)) build.arguments.push_back(word);
  // `pip install -e .` then builds in place, and leaves the user's environment as it is.
  const TemporaryFolder installed;
  build.environment.insert({{"PIP_TARGET", installed.path()}, {"PIP_NO_DEPS", "1"}});
  const ActivityTicket ticket(Activity::building);
  const Completed completed =
      run_with_progress(in_private_view(build, installation, build.folder), "building");
  if (completed.status.ok()) return;
  throw CannotMeasure(fmt::format("the build `{}` failed with {}:\n{}", withhold(kBuildKey, line),
                                  completed.status.text(), completed.last_words(10)));
}

/// The build comes first, or it would take the work tree's build folder for its own.
void complete_checkout(const Preparation& preparation, PythonLaunch& launch) {
  const Declaration& declared = preparation.declared;
  const std::string ref = launch.stack.spec.value("git");
  if (const std::string line = launch.stack.spec.value(kBuildKey); !line.empty())
    build_checkout(real_value(kBuildKey, line), preparation.installation, launch);
  const fs::path start = declared.command ? declared.folder : fs::current_path();
  for (const auto& note :
       link_untracked_files(*launch.stack.checkout, files_named_by(declared), start))
    launch.notes.push_back(fmt::format("git={}: {}", ref, note));
  if (declared.command && !starts_with(declared.command->words.at(0), "python")) {
    launch.notes.push_back(
        fmt::format("git={}: the command starts in the checkout, and only Python's imports are "
                    "checked against it",
                    ref));
  }
}

/// What perfrepro_worker/revision.py is to hold the imports to.
std::string import_rules(const fs::path& work_tree, const Stack& stack, const StringMap& pinned,
                         const fs::path& interpreter) {
  return json_line(
      {{"work_tree", work_tree.string()},
       {"checkout", stack.checkout ? stack.checkout->folder().string() : ""},
       {"commit", stack.checkout ? stack.checkout->commit() : ""},
       {"source_folders", stack.checkout ? stack.checkout->source_folders() : Strings{"", "src"}},
       {"prefers_work_tree", stack.spec.is_work_tree},
       {"changed_source", stack.checkout ? stack.checkout->changed_compiled_source() : ""},
       {"prefix", interpreter.empty() ? "" : require_interpreter(interpreter).prefix},
       {"packages", pinned}});
}

}  // namespace

std::vector<fs::path> files_named_by(const Declaration& declared) {
  if (!declared.command) return {declared.sources.empty() ? "" : declared.sources[0]};
  const Strings& words = declared.command->words;
  std::vector<fs::path> files = {declared.folder / declared.command->script()};
  for (const auto& word : words) files.push_back(declared.folder / word.substr(path_start(word)));
  return files;
}

fs::path work_tree_of(const Declaration& declared) {
  std::error_code absent;
  const fs::path file = files_named_by(declared).front();
  const fs::path own = fs::is_regular_file(file, absent) && !includes(file.string(), "/bin/")
                           ? work_tree_holding(file.parent_path())
                           : fs::path();
  return own.empty() ? work_tree_holding(declared.folder) : own;
}

fs::path PythonLaunch::relocated(const fs::path& path) const {
  return stack.checkout ? stack.checkout->counterpart(path).value_or(path) : path;
}

std::string PythonLaunch::relocated_argument(const std::string& word,
                                             const fs::path& folder) const {
  std::error_code absent;
  const std::string named = word.substr(path_start(word));
  if (!stack.checkout || named.empty() || !fs::exists(folder / named, absent)) return word;
  const fs::path wanted = relocated(folder / named);
  if (fs::equivalent(wanted, relocated(folder) / named, absent) || !fs::exists(wanted, absent))
    return word;
  return word.substr(0, path_start(word)) + wanted.string();
}

PythonLaunch launch_python(const Preparation& preparation) {
  const Declaration& declared = preparation.declared;
  const fs::path work_tree = work_tree_of(declared);
  PythonLaunch launch{preparation.stack, {}, {}, preparation.stack.spec.notes};
  Stack& stack = launch.stack;
  if (stack.spec.value("git").empty() && !stack.spec.value(kRevertKey).empty())
    throw CannotMeasure("git.revert needs a revision to change: add git=HEAD to the stack");
  // A snippet that perfrepro wrote has no folder, and none of the user's code.
  if (!stack.spec.value("git").empty() && !declared.folder.empty())
    check_out(declared, work_tree, launch);
  const PythonEnvironment python =
      provide_python(stack, read_requirements(declared.python_packages, declared.requirements));
  launch.interpreter = python.interpreter;
  launch.notes += python.notes;
  stack.libtorch = python.libtorch;
  StringMap& variables = launch.variables = stack.environment();
  variables.emplace("PYTHONHASHSEED", "0");
  variables.emplace("PERFREPRO_CACHE", cache_folder());
  if (stack.release) variables.emplace("PYTHONNOUSERSITE", "1");
  // Python refuses a cuDNN older than the one that torch was built with, which LibTorch takes.
  if (stack.preloaded_cudnn) variables.emplace("PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK", "1");
  activate(python, variables);
  // A command on plain `current` may choose its own environment.
  const bool is_named = stack.spec.origin != StackSpec::Origin::current || stack.replaced ||
                        python.program_folders.size() > 1;
  if (is_named) steer_uv_run(python.interpreter.parent_path().parent_path(), variables);
  if (stack.checkout) complete_checkout(preparation, launch);
  variables["PERFREPRO_IMPORTS"] =
      import_rules(work_tree, stack, python.pinned, is_named ? python.interpreter : "");
  preload_libstdcxx(python.interpreter, variables);
  return launch;
}

}  // namespace perfrepro

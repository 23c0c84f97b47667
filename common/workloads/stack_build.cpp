#include "workloads/stack_build.hpp"

#include <fmt/format.h>

#include "machine/host.hpp"
#include "matrix/build_tools.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"
#include "workloads/build_inputs.hpp"

namespace perfrepro {
namespace {

/// Two folders may each have a repro of one name.
std::string target_of(const Declaration& repro) {
  return repro.name + "-" + short_hash(repro.folder.string());
}

/// The lines around the first error: a compiler's last lines are rarely the telling ones.
std::string telling_lines(const std::string& log) {
  constexpr std::size_t kShown = 12;
  constexpr std::size_t kLongest = 300;
  Strings shown;
  for (const auto& line : split(log, '\n')) {
    // For an error inside a template, GCC names the user's own line first.
    const bool is_error = includes(line, "required from here") || includes(line, "error:") ||
                          includes(line, "CMake Error") || includes(line, "undefined reference") ||
                          includes(line, "multiple definition");
    if ((!is_error && shown.empty()) || shown.size() == kShown) continue;
    // The linker names the cause after a mangled name that can fill the whole line.
    const auto cause = line.find("undefined reference");
    shown.push_back(line.substr(cause == std::string::npos ? 0 : cause, kLongest));
  }
  return shown.empty() ? last_lines(log, kShown) : trim(join(shown, "\n"));
}

class StackBuild {
 public:
  StackBuild(const Installation& installation, const LibTorch& libtorch,
             std::size_t repros_to_come = 0, bool is_in_project = false)
      : installation_(installation),
        libtorch_(libtorch),
        repros_to_come_(repros_to_come),
        folder_(build_folder(installation, libtorch).concat(is_in_project ? "-project" : "")),
        lock_(folder_ / "lock", "building for torch " + libtorch.version) {}

  [[nodiscard]] fs::path program(const Declaration& repro) const {
    return folder_ / "repros" / target_of(repro) / repro.name;
  }

  /// The failure, or the empty string. With no repros it builds the recorder.
  [[nodiscard]] std::string build(const std::vector<Declaration>& repros) const {
    Completed completed = configure(repros);
    if (completed.status.ok()) {
      completed = build_targets(installation_.cmake, folder_,
                                repros.empty() ? Strings{"recorder"} : mapped(repros, target_of));
    }
    if (completed.status.ok()) return {};
    fs::remove(folder_ / "configured");  // the cause may be a package that is about to be installed
    const fs::path log = folder_ / ((repros.empty() ? "recorder" : repros.front().name) + ".log");
    write_file_atomically(log, completed.log);
    return fmt::format("it does not build against torch {}:\n{}\n(the whole log is {})",
                       libtorch_.version, telling_lines(completed.log), log.string());
  }

 private:
  [[nodiscard]] Completed configure(const std::vector<Declaration>& repros) const {
    // Earlier repros stay declared: dropping a target would throw its objects away.
    const fs::path stamp = folder_ / "configured";
    for (const auto& repro : repros) {
      const fs::path file = folder_ / "declarations" / (target_of(repro) + ".json");
      if (try_read_file(file) == repro.json) continue;
      fs::remove(stamp);
      write_file_atomically(file, repro.json);
    }
    if (fs::exists(stamp)) return {};
    const fs::path own_project = installation_.resources / "matrix" / "project";
    const bool is_in_project = !repros.empty() && !repros[0].project.empty();
    Command command{{installation_.cmake, "-S", is_in_project ? repros[0].project : own_project,
                     "-B", folder_, "-DPERFREPRO_LIBTORCH=" + libtorch_.root.string(),
                     "-DPERFREPRO_DRIVER=" + installation_.driver_library.string()}};
    if (is_in_project) {
      command.arguments +=
          {"-C", repros[0].project_options,
           "-DCMAKE_PROJECT_INCLUDE=" + (own_project / "InUsersProject.cmake").string()};
    }
    if (!fs::exists(folder_ / "CMakeCache.txt")) {
      command.arguments.emplace_back(find_program("ninja") ? "-GNinja" : "-GUnix Makefiles");
      constexpr std::size_t kWorthPrecompiling = 4;
      if (repros.size() + repros_to_come_ >= kWorthPrecompiling)
        command.arguments.emplace_back("-DPERFREPRO_PRECOMPILE=ON");
      if (!installation_.compiler.empty()) command.environment["CXX"] = installation_.compiler;
    }
    Completed completed = run_with_progress(command, "configuring");
    if (completed.status.ok()) write_file_atomically(stamp, "");
    return completed;
  }

  const Installation& installation_;
  const LibTorch& libtorch_;
  std::size_t repros_to_come_;
  fs::path folder_;
  FileLock lock_;
};

std::vector<BuiltRepro> build_together(const StackBuild& build, const LibTorch& libtorch,
                                       const std::vector<Declaration>& repros) {
  Strings missing;
  for (const auto& repro : repros) {
    if (!fs::exists(build.program(repro))) add_once(missing, repro.name);
  }
  if (!missing.empty()) {
    progress(fmt::format("building {} for torch {}", join(missing, ", "), libtorch.version));
  }
  const std::string failure = build.build(repros);
  std::vector<BuiltRepro> built;
  for (const auto& repro : repros) {
    const bool is_told_apart = failure.empty() || repros.size() == 1;
    built.push_back({build.program(repro), is_told_apart ? failure : build.build({repro})});
  }
  return built;
}

}  // namespace

Completed build_targets(const std::string& cmake, const fs::path& folder, const Strings& targets) {
  const std::string jobs = environment_variable("CMAKE_BUILD_PARALLEL_LEVEL");
  // An outer make's job server is not ours to use: its descriptors were not handed down.
  Command command{{cmake, "--build", folder, "--parallel",
                   jobs.empty() ? std::to_string(usable_cores()) : jobs, "--target"},
                  {{"MAKEFLAGS", ""}}};
  command.arguments += targets;
  // Ninja would delete the dependency files that BuildInputs reads.
  if (fs::exists(folder / "build.ninja")) command.arguments += {"--", "-d", "keepdepfile"};
  BuildInputs inputs(folder);
  inputs.remove_stale_outputs();
  Completed completed = run_with_progress(command, "building");
  inputs.record_new_inputs();
  return completed;
}

fs::path build_folder(const Installation& installation, const LibTorch& libtorch) {
  const std::string identity =
      join({libtorch.root, libtorch.cuda, installation.resources, installation.driver_library,
            installation.compiler, PERFREPRO_VERSION},
           "\n");
  return installation.builds / fmt::format("torch-{}-{}", libtorch.version, short_hash(identity));
}

fs::path recorder_path(const Installation& installation, const LibTorch& libtorch) {
  return build_folder(installation, libtorch) / "librecorder.so";
}

void build_recorder(const Installation& installation, const LibTorch& libtorch) {
  if (const std::string missing = missing_build_tools(installation); !missing.empty())
    throw MissingBuildTools("recording ops " + missing);
  if (!fs::exists(recorder_path(installation, libtorch)))
    progress("building the recorder of ops for torch " + libtorch.version);
  const std::string failure = StackBuild(installation, libtorch).build({});
  if (!failure.empty()) throw CannotMeasure("the recorder of ops is missing, because " + failure);
}

std::vector<BuiltRepro> build_repros(const Installation& installation, const LibTorch& libtorch,
                                     const std::vector<Declaration>& repros,
                                     std::size_t repros_to_come) {
  if (repros.empty()) return {};
  if (const std::string missing = missing_build_tools(installation); !missing.empty())
    return std::vector<BuiltRepro>(repros.size(), {{}, "compiling it " + missing});
  std::vector<BuiltRepro> built(repros.size());
  for (const bool is_in_project : {false, true}) {
    const auto belongs = [&](const Declaration& repro) {
      return repro.project.empty() != is_in_project;
    };
    std::vector<Declaration> own = filtered(repros, belongs);
    if (own.empty()) continue;
    const auto programs = build_together(
        StackBuild(installation, libtorch, is_in_project ? 0 : repros_to_come, is_in_project),
        libtorch, own);
    auto program = programs.begin();
    for (std::size_t index = 0; index < repros.size(); ++index) {
      if (belongs(repros[index])) built[index] = *program++;
    }
  }
  return built;
}

}  // namespace perfrepro

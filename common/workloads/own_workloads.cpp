#include "workloads/own_workloads.hpp"

#include <fmt/format.h>

#include <sstream>

#include "machine/host.hpp"
#include "matrix/install/python_environment.hpp"
#include "measure/worker_process.hpp"
#include "ops/replay/filling.hpp"
#include "ops/replay/plan.hpp"
#include "ops/replay/replay.hpp"
#include "ops/trace/dtypes.hpp"
#include "support/errors.hpp"
#include "workloads/stack_build.hpp"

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
void activate(const fs::path& interpreter, StringMap& variables) {
  const fs::path prefix = fs::canonical(interpreter).parent_path().parent_path();
  if (fs::exists(prefix / "conda-meta")) variables.emplace("CONDA_PREFIX", prefix);
  variables.emplace("PATH",
                    interpreter.parent_path().string() + ":" + environment_variable("PATH"));
}

}  // namespace

void prepare_python(Program& program, const Installation& installation, const Stack& stack) {
  const Declaration& declared = program.workload.declaration;
  const Requirements requirements =
      read_requirements(declared.python_packages, declared.requirements);
  const PythonEnvironment python = provide_python(installation, stack, requirements);
  program.notes = requirements.notes;
  program.libtorch = python.libtorch;
  program.scratch = std::make_shared<TemporaryFolder>();
  program.compile_cache = program.scratch->path() / "compiled";
  program.command = {
      {python.interpreter, "-u", installation.resources / "common/harness/python/adapter.py",
       declared.sources.at(0), declared.name, installation.driver_library,
       recorder_path(installation, python.libtorch)},
      stack.environment()};
  StringMap& variables = program.command.environment;
  variables.insert({{"TORCHINDUCTOR_CACHE_DIR", program.compile_cache / "inductor"},
                    {"TRITON_CACHE_DIR", program.compile_cache / "triton"},
                    {"PYTHONHASHSEED", "0"}});
  if (stack.release) variables.emplace("PYTHONNOUSERSITE", "1");
  // Python refuses a cuDNN older than the one that torch was built with, which LibTorch takes.
  if (stack.preloaded_cudnn) variables.emplace("PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK", "1");
  activate(python.interpreter, variables);
  preload_libstdcxx(python.interpreter, variables);
  program.cpu_cases = program.gpu_cases = list_cases(program.command).texts_of("cpu");
  if (program.cpu_cases.empty()) throw BadInput(no_bench_function(declared.sources.at(0)));
}

void prepare_replay(Program& program) {
  const std::string& name = program.workload.name();
  const Replay replay = read_replay(program.workload.declaration.sources.at(0));
  Plan plan{name, {}, {}};
  for (const auto& [key, value] : replay.settings)
    plan.settings.insert(plan.settings.end(), {key, value});
  program.sum_case = name + "/" + kSumCase;
  program.cpu_cases = {program.sum_case};
  for (ReplayOp op : replay.ops) {
    choose_fillings(op.op, op.arguments);
    for_each_tensor(op.arguments, [](TensorForm& tensor) {
      tensor.dtype = find_dtype(tensor.dtype)->in_libtorch;
    });
    plan.ops.push_back({op.name, op.op, op.arguments});
    program.cpu_cases.push_back(name + "/" + op.name);
    program.summands[program.cpu_cases.back()] = {static_cast<double>(op.count), op.share};
  }
  program.gpu_cases = program.cpu_cases;
  program.notes = replay.notes;
  for (const auto& line : describe_left_out(replay))
    program.notes.push_back(name + " leaves out " + line);

  std::ostringstream words;
  PlanTransfer<std::ostream>{words}(plan);
  program.scratch = std::make_shared<TemporaryFolder>();
  write_file_atomically(program.scratch->path() / "plan", words.str());
  program.command.environment[kPlanVariable] = program.scratch->path() / "plan";
}

void prepare_tracing(const Program& program, const Installation& installation) {
  if (Version(program.libtorch.version) < Version("1.7")) {
    throw CannotRunHere(fmt::format("recording ops needs PyTorch 1.7 or later, and this is {}",
                                    program.libtorch.version));
  }
  if (program.workload.declaration.kind() == Declaration::Kind::python)
    build_recorder(installation, program.libtorch);
}

}  // namespace perfrepro

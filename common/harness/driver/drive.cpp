#include <benchmark/benchmark.h>
#include <gtest/gtest.h>

#include <iostream>

#include "harness/driver/checks.hpp"
#include "harness/driver/loaded_environment.hpp"
#include "harness/driver/sampling.hpp"
#include "harness/driver/worker.hpp"
#include "model/protocol.hpp"
#include "model/settings.hpp"
#include "model/verdict.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/program_output.hpp"

namespace perfrepro {
namespace {

struct StandaloneOptions {
  std::optional<Device> device;
  int threads = 0;
  StringMap settings;
  bool check = false;
};

void print_standalone_help() {
  std::cout << "  --device=cpu|cuda[:N]  default: the GPU if one works\n"
               "  --threads=N            LibTorch's CPU threads\n"
               "  --set=KEY=VALUE        a setting, such as cudnn.tf32=off\n"
               "  --check                check results with GoogleTest, under its flags\n";
  benchmark::PrintDefaultHelp();
}

/// Removes our own flags from the arguments.
StandaloneOptions take_options(int& argc, char** argv) {
  StandaloneOptions options;
  int kept = 1;
  for (int index = 1; index < argc; ++index) {
    const std::string argument = argv[index];
    const std::string value = argument.substr(argument.find('=') + 1);
    if (starts_with(argument, "--device=")) {
      options.device = Device::parse(value);
    } else if (starts_with(argument, "--threads=")) {
      options.threads = Version::is_plain(value) ? Version(value).part(0) : 0;
      if (options.threads < 1) throw BadInput("--threads needs a whole number above zero");
    } else if (starts_with(argument, "--set=")) {
      const std::string key = value.substr(0, value.find('='));
      options.settings[key] = setting_value(key, value.substr(value.find('=') + 1));
    } else if (argument == "--check") {
      options.check = true;
    } else {
      options.check = options.check || starts_with(argument, "--gtest_");
      argv[kept++] = argv[index];
    }
  }
  argc = kept;
  argv[argc] = nullptr;
  return options;
}

/// torchrun and srun number the ranks of a node, and each takes that GPU if it can see it.
int launchers_gpu() {
  for (const char* name : {"LOCAL_RANK", "SLURM_LOCALID"}) {
    const Version rank(environment_variable(name));
    if (!rank.empty() && find_gpu(rank.part(0))) return rank.part(0);
  }
  return 0;
}

class CaseBenchmarks {
 public:
  explicit CaseBenchmarks(Bench& bench) : bench_(bench) {}

  void run(benchmark::State& state, const std::string& name) {
    try {
      bench_.with_case(name, [&](detail::Body& body) { iterate(state, name, body); });
    } catch (const detail::Skipped& skipped) {
      state.SkipWithError((std::string("skipped: ") + skipped.what()).c_str());
    } catch (const std::exception& error) {
      state.SkipWithError(without_marks(describe_failure(error)).c_str());
      failed_ = true;
    }
  }

  [[nodiscard]] bool failed() const { return failed_; }

 private:
  void iterate(benchmark::State& state, const std::string& name, detail::Body& body) {
    // Google Benchmark enters a case several times; only the first time has a first call.
    const double opening_ms = bench_.time(body).wall_ms;
    state.counters["first_call_ms"] = first_calls_.emplace(name, opening_ms).first->second;
    Phases phases;
    while (state.KeepRunning()) {
      const Call call = bench_.time(body);
      state.SetIterationTime(call.wall_ms / 1e3);
      for (const auto& phase : call.phases) add_to_phase(phases, phase.name, phase.ms);
    }
    for (const auto& phase : phases) {
      state.counters[phase.name + "_ms"] = {phase.ms, benchmark::Counter::kAvgIterations};
    }
    state.SetLabel(bench_.case_notes().remark);
    // A counter of zero would put NaN, which is not JSON, among the statistics of repetitions.
    if (const auto items = static_cast<std::int64_t>(bench_.case_notes().items); items > 0) {
      state.SetItemsProcessed(state.iterations() * items);
    }
    if (const double memory = sample_memory(bench_, body).value_or(0); memory > 0) {
      state.counters["memory_mib"] = memory;
    }
  }

  Bench& bench_;
  std::map<std::string, double> first_calls_;
  bool failed_ = false;
};

int run_benchmarks(Bench& bench, const Strings& names) {
  const Environment environment = loaded_environment(bench.backend(), bench.device());
  for (const auto& facts : {environment.facts, environment.settings}) {
    for (const auto& [key, value] : facts) benchmark::AddCustomContext(key, value);
  }
  CaseBenchmarks benchmarks(bench);
  for (const auto& name : names) {
    const auto run = [&benchmarks, name](benchmark::State& state) { benchmarks.run(state, name); };
    benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return benchmarks.failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}

/// The repro as an ordinary Google Benchmark program, or with --check a GoogleTest one.
int run_standalone(int argc, char** argv, detail::Backend& backend) {
  const StandaloneOptions options = take_options(argc, argv);
  if (options.check) {
    testing::InitGoogleTest(&argc, argv);
  } else {
    benchmark::Initialize(&argc, argv, print_standalone_help);
  }
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) throw BadInput("see --help");

  const Device device =
      options.device ? *options.device : Device{backend.gpu_works() ? launchers_gpu() : -1};
  Bench bench(backend, device, options.threads, options.settings);
  const Strings names = case_names(backend, device.is_gpu());
  return options.check ? run_checks(bench, names, /*is_worker=*/false)
                       : run_benchmarks(bench, names);
}

}  // namespace

int detail::drive(int argc, char** argv, Backend& backend) {
  if (argc == 2 && std::string(argv[1]) == protocol::kWorkerFlag) serve(backend);
  const auto fail = [&](const std::exception& error, int status) {
    std::cerr << backend.repro_name() << ": " << without_marks(describe_failure(error)) << '\n';
    return status;
  };
  try {
    return run_standalone(argc, argv, backend);
  } catch (const BadInput& error) {
    return fail(error, kExitBadInput);
  } catch (const Skipped& error) {
    return fail(error, kExitSkipped);
  } catch (const std::exception& error) {
    return fail(error, kExitCannotMeasure);
  }
}

}  // namespace perfrepro

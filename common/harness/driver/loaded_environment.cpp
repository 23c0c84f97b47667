#include "harness/driver/loaded_environment.hpp"

#include "machine/gpu_monitor.hpp"
#include "machine/host.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

class FactMap final : public detail::Facts {
 public:
  void add(const char* key, const char* value) override { values[key] = value; }
  StringMap values;
};

/// The word after `label` in LibTorch's description of its own build.
std::string word_after(const std::string& text, const std::string& label) {
  const auto found = text.find(label);
  if (found == std::string::npos) return {};
  const auto start = found + label.size();
  return text.substr(start, text.find_first_of(" ,\n", start) - start);
}

std::string first_mapped(const Strings& libraries, const Strings& names) {
  for (const auto& name : names) {
    for (const auto& library : libraries) {
      if (starts_with(fs::path(library).filename().string(), "lib" + name)) return name;
    }
  }
  return {};
}

std::string loaded_blas(const std::string& configuration, const Strings& libraries) {
  const std::string mkl = word_after(configuration, "Math Kernel Library Version ");
  if (!mkl.empty()) return "mkl " + Version(mkl).text();
  const std::string mapped = first_mapped(libraries, {"mkl", "openblas", "blis", "nvpl", "blas"});
  return mapped.empty() ? lower_case(word_after(configuration, "BLAS_INFO=")) : mapped;
}

void add_gpu_facts(Environment& environment, Device device) {
  const Gpu gpu = find_gpu(device.gpu).value();
  environment[Fact::gpu] = gpu.name;
  environment[Fact::compute_capability] = gpu.compute_capability.text();
  environment[Fact::driver] = GpuMonitor(gpu).driver_version();
  environment[Fact::hardware] = slugify(gpu.name);
}

/// The release in the mapped runtime's file name. Every CUDA 11 goes by libcudart.so.11.0, so from
/// there on only a whole name, such as libcudart.so.11.2.152, tells it.
std::string cuda_in_file_name(const Strings& libraries) {
  for (const auto& library : libraries) {
    const std::string name = fs::path(library).filename();
    if (!starts_with(name, "libcudart")) continue;
    const Version version(word_after(name, ".so."));
    if (version.part(0) < 11 || version.part(2) > 0) return version.first_parts(2).text();
  }
  return {};
}

/// Asks the libraries themselves; only where they are built into LibTorch is its word taken.
void add_cuda_facts(Environment& environment, const std::string& configuration) {
  const auto runtime = loaded_library("cudart", "cudaRuntimeGetVersion");
  const auto cudnn = loaded_library("cudnn", "cudnnGetVersion");
  // Older runtimes do not answer on a machine with no driver.
  int number = 0;
  const bool answered =
      runtime.has("cudaRuntimeGetVersion") && runtime.call("cudaRuntimeGetVersion", &number) == 0;
  const std::string cuda =
      answered ? cuda_version_text(number) : cuda_in_file_name(environment.libraries);
  environment[Fact::cuda] = cuda.empty() ? word_after(configuration, "CUDA Runtime ") : cuda;
  environment[Fact::cudnn] = cudnn.has("cudnnGetVersion")
                                 ? cudnn_version_text(cudnn.call<std::size_t>("cudnnGetVersion"))
                                 : word_after(configuration, "- CuDNN ");
}

}  // namespace

Environment loaded_environment(const detail::Backend& backend, Device device) {
  FactMap described;
  FactMap settings;
  backend.describe(described, settings);
  return loaded_environment(described.values, settings.values, device);
}

Environment loaded_environment(const StringMap& described, const StringMap& settings,
                               Device device) {
  const std::string& configuration = described.at("configuration");

  Environment environment;
  environment.settings = settings;
  environment.libraries = mapped_libraries();
  // Releases that do not name themselves are known by their files, which the runner checks.
  const Version named(word_after(configuration, "TORCH_VERSION="));
  environment[Fact::torch] = named.empty() ? described.at("built_for") : named.text();
  for (const auto& [key, value] : described) {
    if (key != "configuration" && key != "built_for") environment.facts[key] = value;
  }
  environment[Fact::device] = device.kind();
  environment[Fact::cpu] = cpu_model();
  environment[Fact::cpu_capability] = word_after(configuration, "CPU capability usage: ");
  environment[Fact::blas] = loaded_blas(configuration, environment.libraries);
  environment[Fact::onednn] = word_after(configuration, "MKL-DNN v");
  environment[Fact::openmp] = first_mapped(environment.libraries, {"iomp5", "omp", "gomp"});
  environment[Fact::allocator] =
      first_mapped(environment.libraries, {"jemalloc", "tcmalloc", "mimalloc"});
  environment[Fact::system] = operating_system();
  if (environment[Fact::threads].empty())
    environment[Fact::threads] = std::to_string(usable_cores());
  environment.name_cpu_hardware();
  if (device.is_gpu()) add_gpu_facts(environment, device);
  if (device.is_gpu() || !environment_variable("PERFREPRO_REPORT_CUDA").empty())
    add_cuda_facts(environment, configuration);
  environment.add_tuning_variables();
  environment.drop_empty_facts();
  return environment;
}

}  // namespace perfrepro

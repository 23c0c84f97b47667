#include "model/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "model/settings.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// Facts that perfrepro_worker/frameworks/ gives, if the process imported them.
constexpr std::array<const char*, 3> kOtherFrameworks = {"torch_xla", "tensorflow", "jax"};

bool are_of_one_framework(const Environment& base, const Environment& candidate) {
  return all_of(kOtherFrameworks, [&](const char* name) {
    return base.facts.count(name) == candidate.facts.count(name);
  });
}

bool is_tuning_variable(const std::string& name) {
  for (const char* prefix :
       {"OMP_", "GOMP_", "KMP_", "MKL_", "OPENBLAS_", "DNNL_", "ONEDNN_", "MALLOC_", "TORCH_CUDNN_",
        "TORCH_ALLOW_", "TORCH_BLAS_", "TF_ENABLE_", "TF_XLA_", "TF_CUDNN_", "JAX_"}) {
    if (starts_with(name, prefix)) return true;
  }
  return contains(Strings{"NVIDIA_TF32_OVERRIDE", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING",
                          "CUBLAS_WORKSPACE_CONFIG", "PYTORCH_CUDA_ALLOC_CONF",
                          "PYTORCH_ALLOC_CONF", "ATEN_CPU_CAPABILITY", "THP_MEM_ALLOC_ENABLE",
                          "GLIBC_TUNABLES", "XLA_FLAGS", "PERFREPRO_RANKS", "PERFREPRO_IMAGES"},
                  name);
}

/// Releases of these come with a release of PyTorch, or change no timing.
bool follows_the_release(const std::string& key, const std::string& base,
                         const std::string& candidate) {
  const auto product = [](const std::string& text) { return text.substr(0, text.find(' ')); };
  if (key == name_of(Fact::blas)) return product(base) == product(candidate);
  if (key == name_of(Fact::onednn)) return !base.empty() && !candidate.empty();
  if (key == name_of(Fact::cpu_capability) && (base.empty() || candidate.empty())) return true;
  return contains(Strings{"torch", "cuda", "cudnn", "string_abi", "python", "numpy", "torchaudio",
                          "torchvision", "triton", "timm", "transformers", "jax", "tensorflow"},
                  key);
}

/// A C++ repro has no packages, and a stored result may have none.
void add_package_differences(const Environment& base, const Environment& candidate,
                             std::vector<EnvironmentDifference>& differences) {
  if (base.packages.empty() || candidate.packages.empty()) return;
  StringMap names = base.packages;
  names.insert(candidate.packages.begin(), candidate.packages.end());
  const auto first = static_cast<std::ptrdiff_t>(differences.size());
  for (const auto& [name, unused] : names) {
    const std::string before = lookup(base.packages, name);
    const std::string after = lookup(candidate.packages, name);
    if (before == after) continue;
    differences.push_back({kPackagePrefix + name, before, after, false,
                           contains(base.imported, name) || contains(candidate.imported, name)});
  }
  std::stable_partition(differences.begin() + first, differences.end(),
                        [](const auto& difference) { return difference.is_imported; });
}

}  // namespace

const Strings& names_of(Fact /*any*/) {
  static const Strings names = {"torch",  "cuda",           "cudnn",     "driver",
                                "device", "hardware",       "gpu",       "compute_capability",
                                "cpu",    "cpu_capability", "threads",   "blas",
                                "onednn", "openmp",         "allocator", "system",
                                "code"};
  return names;
}

std::string Environment::headline() const {
  if (facts.empty()) return "nothing was loaded";
  // LibTorch gives a nightly the number of the release that it leads to.
  const Version installed(lookup(packages, "torch"));
  const bool is_release = installed == installed.release();
  Strings frameworks;
  if (!fact(Fact::torch).empty())
    frameworks.push_back("torch " + (is_release ? fact(Fact::torch) : installed.text()));
  for (const char* name : kOtherFrameworks) {
    if (facts.count(name) > 0) frameworks.push_back(fmt::format("{} {}", name, facts.at(name)));
  }
  const std::string python = lookup(facts, "python");
  std::string text = !frameworks.empty() ? join(frameworks, ", ")
                     : python.empty()    ? "a command"
                                         : "Python " + python;
  if (!fact(Fact::cuda).empty()) text += ", CUDA " + fact(Fact::cuda);
  if (!fact(Fact::cudnn).empty()) text += ", cuDNN " + fact(Fact::cudnn);
  if (on_gpu()) return text + " on " + fact(Fact::gpu);
  return fmt::format("{} on {}, {} thread{}", text, fact(Fact::cpu), fact(Fact::threads),
                     fact(Fact::threads) == "1" ? "" : "s");
}

StringMap Environment::stack_keys() const {
  StringMap keys;
  for (const Fact key : {Fact::torch, Fact::cuda, Fact::cudnn}) {
    if (!fact(key).empty()) keys[name_of(key)] = fact(key);
  }
  for (const auto& [key, value] : settings) {
    if (setting_applies(key, on_gpu())) keys[key] = value;
  }
  return keys;
}

void Environment::add_tuning_variables() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (is_tuning_variable(name) && name.size() < text.size()) {
      settings["env." + name] = text.substr(name.size() + 1);
    }
  }
}

void Environment::name_cpu_hardware() {
  const std::string cpu = replace_all(replace_all(fact(Fact::cpu), "(R)", ""), "(TM)", "");
  (*this)[Fact::hardware] = slugify(cpu + " " + counted(std::stoul(fact(Fact::threads)), "thread"));
}

void Environment::drop_empty_facts() {
  for (auto fact = facts.begin(); fact != facts.end();) {
    fact = fact->second.empty() ? facts.erase(fact) : std::next(fact);
  }
}

void Environment::separate_packages() {
  if (const auto names = facts.extract("pkg_imported")) imported = split(names.mapped(), ' ');
  auto fact = facts.lower_bound(std::string(kPackagePrefix));
  for (; fact != facts.end() && starts_with(fact->first, kPackagePrefix); fact = facts.erase(fact))
    packages[fact->first.substr(std::string_view(kPackagePrefix).size())] = fact->second;
}

void Environment::merge(const Environment& other) {
  for (const auto& [name, version] : other.packages) packages[name] = version;
  for (const auto& name : other.imported) add_once(imported, name);
  std::sort(imported.begin(), imported.end());
  for (const auto& [key, value] : other.facts) facts[key] = value;
  for (const auto& [key, value] : other.settings) settings[key] = value;
  for (const auto& library : other.libraries) add_once(libraries, library);
  std::sort(libraries.begin(), libraries.end());
}

std::vector<EnvironmentDifference> differences_between(const Environment& base,
                                                       const Environment& candidate,
                                                       const Strings& asked) {
  std::vector<EnvironmentDifference> differences;
  if (base.facts.empty() || candidate.facts.empty()) return differences;
  const auto add = [&](const StringMap& left, const StringMap& right) {
    StringMap keys = left;
    keys.insert(right.begin(), right.end());
    for (const auto& [key, unused] : keys) {
      const std::string before = lookup(left, key);
      const std::string after = lookup(right, key);
      const bool is_idle_setting = includes(key, ".") && !setting_applies(key, base.on_gpu()) &&
                                   !setting_applies(key, candidate.on_gpu());
      // The hardware slug only repeats the processor's name and the thread count.
      if (before == after || key == name_of(Fact::hardware) ||
          (is_idle_setting && !contains(asked, key)))
        continue;
      if (key == name_of(Fact::code) && (before.empty() || after.empty())) continue;
      // Two frameworks share no libraries or switches, but must still run on the same hardware.
      const bool is_of_framework =
          !are_of_one_framework(base, candidate) &&
          !contains(Strings{"device", "gpu", "cpu", "threads", "driver", "system"}, key);
      const bool was_asked =
          is_of_framework || contains(asked, key) || contains(asked, kPackagePrefix + key);
      differences.push_back(
          {key, before, after, !was_asked && !follows_the_release(key, before, after)});
    }
  };
  add(base.facts, candidate.facts);
  add(base.settings, candidate.settings);
  add_package_differences(base, candidate, differences);
  return differences;
}

}  // namespace perfrepro

#include "workloads/private_view.hpp"

#include <pwd.h>

#include "matrix/install/package_cache.hpp"
#include "support/guardian.hpp"
#include "view/protocol.hpp"
#include "workloads/kinds.hpp"

namespace perfrepro {
namespace {

/// Where a tool keeps what it downloads or compiles. ~/.cache as a whole would not do: programs
/// keep checkpoints there too, as they do in a folder that HF_HOME names.
struct ToolCache {
  /// The first of these that is set takes the place of `usual`.
  Strings variables;
  /// It may begin with `~`, `$cache` or `$tmp`, and hold `$user`.
  const char* usual;
  /// How the names begin that are the tool's own there.
  Strings entries = {""};
};

const std::vector<ToolCache>& tool_caches() {
  static const Strings of_hub = {"models--", "datasets--", "spaces--", ".locks/", "version"};
  static const std::vector<ToolCache> caches = {
      {{"HF_HOME"}, "$cache/huggingface", {"hub/", "datasets/", "xet/", "modules/", "assets/"}},
      {{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, "", of_hub},
      {{"TRANSFORMERS_CACHE"}, "", of_hub},
      {{"SENTENCE_TRANSFORMERS_HOME"}, "", of_hub},
      {{"HF_DATASETS_CACHE"}, "", {"downloads/"}},
      {{"TORCH_HOME"}, "$cache/torch", {"hub/", "kernels/", "sentence_transformers/"}},
      {{"KERAS_HOME"}, "~/.keras", {"models/", "datasets/"}},
      {{"TIKTOKEN_CACHE_DIR"}, "$tmp/data-gym-cache"},
      {{}, "$cache/whisper"},
      {{}, "~/.cache/clip"},
      {{"UV_CACHE_DIR"}, "$cache/uv"},
      {{"PIP_CACHE_DIR"}, "$cache/pip"},
      {{"TORCH_EXTENSIONS_DIR"}, "$cache/torch_extensions"},
      {{"TORCHINDUCTOR_CACHE_DIR"}, "$tmp/torchinductor_$user"},
      {{"TRITON_CACHE_DIR"}, "~/.triton/cache"},
      {{"CUDA_CACHE_PATH"}, "~/.nv/ComputeCache"},
      {{"CUPY_CACHE_DIR"}, "~/.cupy/kernel_cache"},
      {{"VLLM_CACHE_ROOT"}, "$cache/vllm"},
      {{}, "~/.cache/flashinfer"},
      {{"CCACHE_DIR"}, "$cache/ccache"},
      {{"JAX_COMPILATION_CACHE_DIR"}, ""},
      {{"NUMBA_CACHE_DIR"}, ""}};
  return caches;
}

std::string folder_of(const ToolCache& cache, const Command& command) {
  const auto variable_or = [&](const char* name, const std::string& otherwise) {
    const std::string value = variable_in(command.environment, name);
    return value.empty() ? otherwise : value;
  };
  std::string folder = cache.usual;
  const passwd* account = getpwuid(getuid());
  folder =
      replace_all(folder, "$user", variable_or("USER", account != nullptr ? account->pw_name : ""));
  folder = replace_all(folder, "$tmp", variable_or("TMPDIR", "/tmp"));
  folder = replace_all(folder, "$cache", variable_or("XDG_CACHE_HOME", "~/.cache"));
  std::for_each(cache.variables.rbegin(), cache.variables.rend(),
                [&](const std::string& name) { folder = variable_or(name.c_str(), folder); });
  return starts_with(folder, "~") ? variable_in(command.environment, "HOME") + folder.substr(1)
                                  : folder;
}

/// With no link in it, and a slash at its end.
std::string as_prefix(const fs::path& folder) {
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(fs::absolute(folder), unreadable);
  return (unreadable ? fs::absolute(folder) : real) / "";
}

Strings cache_prefixes(const Command& command) {
  const fs::path start = fs::current_path() / command.folder;
  const Strings never_caches = {as_prefix(start), as_prefix(fs::current_path()),
                                as_prefix(start / variable_in(command.environment, "HOME"))};
  Strings prefixes;
  for (const auto& cache : tool_caches()) {
    const std::string folder = folder_of(cache, command);
    if (folder.empty()) continue;
    for (const auto& entry : cache.entries) {
      const std::string prefix = ends_with(entry, "/") ? as_prefix(start / folder / entry)
                                                       : as_prefix(start / folder) + entry;
      if (!any_of(never_caches, [&](const auto& place) { return starts_with(place, prefix); }))
        prefixes.push_back(prefix);
    }
  }
  return prefixes;
}

/// A stack's own value stays.
void take_trackers_offline(StringMap& variables) {
  const StringMap offline = {{"WANDB_MODE", "offline"},   {"NEPTUNE_MODE", "offline"},
                             {"SWANLAB_MODE", "offline"}, {"COMET_MODE", "offline"},
                             {"COMET_START_ONLINE", "0"}, {"CLEARML_OFFLINE_MODE", "1"}};
  for (const auto& setting : offline) {
    if (environment_variable(setting.first.c_str()) != "disabled") variables.insert(setting);
  }
  // Empty, it means a store in the working folder.
  if (!environment_variable("MLFLOW_TRACKING_URI").empty())
    variables.emplace("MLFLOW_TRACKING_URI", "");
}

}  // namespace

Command in_private_view(Command command, const Installation& installation,
                        const fs::path& writable) {
  if (installation.keeps_writes) return command;
  Strings& launcher = command.launcher;
  launcher = {installation.driver_library.parent_path() / "perfrepro-view", own_temporary_folder(),
              as_prefix(own_temporary_folder()), as_prefix(bytecode_folder())};
  if (!writable.empty()) launcher.push_back(as_prefix(writable));
  for (const auto& prefix : cache_prefixes(command)) launcher.push_back(prefix);
  launcher.emplace_back("--");
  take_trackers_offline(command.environment);
  for (const char* name : view::kLoaderVariables) {
    if (auto variable = command.environment.extract(name))
      command.environment[view::kDeferredPrefix + variable.key()] = variable.mapped();
  }
  return command;
}

}  // namespace perfrepro

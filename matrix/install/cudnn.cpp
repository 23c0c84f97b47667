#include "matrix/install/cudnn.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <array>

#include "machine/gpu.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/package_index.hpp"
#include "support/descriptor.hpp"
#include "support/shared_library.hpp"

namespace perfrepro {
namespace {

/// Asks the library itself, in a process of its own: file names and headers can mislead.
std::optional<CudnnCopy> inspect_cudnn(const fs::path& library) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return std::nullopt;
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  std::array<std::size_t, 2> numbers{};
  const pid_t child = fork();
  if (child == 0) {
    const SharedLibrary cudnn(library.string());
    std::size_t index = 0;
    for (const char* function : {"cudnnGetVersion", "cudnnGetCudartVersion"}) {
      if (cudnn.has(function)) numbers.at(index++) = cudnn.call<std::size_t>(function);
    }
    _exit(write(writer.get(), numbers.data(), sizeof numbers) < 0 ? 1 : 0);
  }
  writer.reset();
  const bool answered = read(reader.get(), numbers.data(), sizeof numbers) == sizeof numbers;
  if (child > 0) waitpid(child, nullptr, 0);
  if (!answered || numbers[0] == 0) return std::nullopt;
  return CudnnCopy{library, cudnn_version_text(numbers[0]), static_cast<int>(numbers[1] / 1000)};
}

std::vector<CudnnCopy> cudnn_copies_in(const std::vector<fs::path>& folders) {
  std::vector<CudnnCopy> copies;
  std::vector<fs::path> seen;
  for (const auto& folder : folders) {
    for (const char* name : {"libcudnn.so.9", "libcudnn.so.8", "libcudnn.so.7"}) {
      std::error_code missing;
      const fs::path library = fs::canonical(folder / name, missing);
      if (missing || contains(seen, library)) continue;
      seen.push_back(library);
      if (const auto copy = inspect_cudnn(library)) copies.push_back(*copy);
    }
  }
  return copies;
}

/// The cuDNN that came with a LibTorch, unless it is built in.
std::optional<CudnnCopy> own_cudnn(const LibTorch& libtorch) {
  const auto copies = cudnn_copies_in({libtorch.root.parent_path() / "nvidia" / "cudnn" / "lib",
                                       libtorch.root / "lib",
                                       libtorch.root.parent_path().parent_path().parent_path()});
  return copies.empty() ? std::nullopt : std::optional(copies.front());
}

std::vector<fs::path> library_folders_of(const Package& package) {
  return {package_prefix(package) / "lib", package_prefix(package) / "nvidia" / "cudnn" / "lib"};
}

}  // namespace

std::vector<CudnnCopy> cudnn_copies_on_machine() {
  std::vector<fs::path> folders = {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                                   "/usr/lib64", "/usr/local/lib", "/usr/local/cuda/lib64"};
  for (const auto& folder : split(environment_variable("LD_LIBRARY_PATH"), ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  for (const char* variable : {"CUDNN_ROOT", "CUDA_HOME", "CONDA_PREFIX"}) {
    const fs::path root = environment_variable(variable);
    if (!root.empty()) folders += {root / "lib", root / "lib64"};
  }
  for (const auto& package : installed_packages()) folders += library_folders_of(package);
  return cudnn_copies_in(folders);
}

Packages installable_cudnn(int cuda_major) {
  Packages packages;
  std::string failure = "installing cuDNN needs pip, uv or micromamba, and none is here";
  for (const auto source : {PackageSource::pip, PackageSource::conda}) {
    try {
      if (!has_installer(source)) continue;
      packages += offered_cudnn(source, cuda_major);
      failure.clear();
    } catch (const CannotMeasure& error) {
      if (packages.empty()) failure = error.what();
    }
  }
  if (!failure.empty()) throw CannotMeasure(failure);
  return packages;
}

std::optional<fs::path> provide_cudnn(const LibTorch& libtorch, const std::string& wanted) {
  const Version version(wanted);
  const auto own = own_cudnn(libtorch);
  if (own && version.covers(Version(own->version))) return std::nullopt;
  if (own && Version(own->version).part(0) != version.part(0)) {
    throw BadInput(fmt::format("torch {} is linked against cuDNN {}, so it cannot run cuDNN {}",
                               libtorch.version, Version(own->version).part(0), wanted));
  }
  const int cuda_major = own ? own->cuda_major : Version(libtorch.cuda).part(0);
  Strings versions;
  for (const auto& copy : cudnn_copies_on_machine()) {
    if (copy.cuda_major != cuda_major && copy.cuda_major != 0) continue;
    if (version.covers(Version(copy.version))) return copy.library;
    versions.push_back(copy.version);
  }
  const Packages offered = installable_cudnn(cuda_major);
  const auto newest = newest_covered(version, versions_of(offered));
  for (const auto& package : offered) {
    versions.push_back(package.version);
    if (package.version != newest) continue;
    // One that is installed was not among the copies above, so it holds nothing that loads.
    if (is_installed(package)) remove_package(package);
    install_package(package);
    const auto copies = cudnn_copies_in(library_folders_of(package));
    if (copies.empty()) throw CannotMeasure(package.id() + " holds no cuDNN that loads");
    return copies.front().library;
  }
  throw BadInput(fmt::format("there is no cuDNN {} for CUDA {}; the nearest are {}", wanted,
                             cuda_major, join(neighbouring_versions(version, versions), ", ")));
}

}  // namespace perfrepro

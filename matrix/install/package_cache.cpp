#include "matrix/install/package_cache.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "matrix/install/conda.hpp"
#include "matrix/install/installers.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

constexpr const char* kRecordName = "package.json";
/// The record's name until the install has ended well.
constexpr const char* kUnfinishedRecordName = "unfinished.json";

fs::path stacks_folder() { return fs::weakly_canonical(cache_folder() / "stacks"); }

FileLock lock_package(const std::string& id) {
  return {stacks_folder() / ".locks" / id, "installing " + id};
}

Packages packages_with(const char* record_name) {
  Packages packages;
  for (const auto& folder : folder_entries(stacks_folder())) {
    const fs::path record = folder / record_name;
    if (const auto text = try_read_file(record))
      packages.push_back(read_as<Package>(JsonNode::parse(*text, record.string())));
  }
  return packages;
}

Completed install_wheels(const Package& package) {
  Strings arguments = {
      "install",          package.requirement, "--target",      package_prefix(package),
      "--python-version", package.python,      "--only-binary", ":all:"};
  if (package.product == "cudnn") arguments.emplace_back("--no-deps");
  return run_with_progress(uv_pip_command(arguments, package.index), "installing");
}

Completed install_conda_package(const Package& package, CudaPin pin) {
  const fs::path prefix = package_prefix(package);
  if (package.product != "torch" || package.cuda.empty())
    return install_with_conda(package, prefix, {});
  Completed completed = install_with_conda(package, prefix, {conda_cuda_pin(package.cuda)});
  if (pin == CudaPin::required || completed.status.ok() ||
      !includes(completed.log, "Could not solve"))
    return completed;
  progress(fmt::format("conda-forge cannot supply this build with CUDA {}, so it gets a later one",
                       package.cuda));
  return install_with_conda(package, prefix, {});
}

}  // namespace

Completed install_with_conda(const Package& package, const fs::path& prefix, Strings others) {
  others.insert(others.begin(), package.requirement);
  const std::string cuda = is_installed(package) ? conda_cuda_in(package_prefix(package)) : "";
  if (!cuda.empty()) others.push_back(conda_cuda_pin(cuda));
  if (package.product == "cudnn") others.emplace_back("--no-deps");
  return conda_create(prefix, others, package.cuda);
}

fs::path python_layers_folder(const std::optional<Package>& release) {
  return (release ? stacks_folder() / release->id() : fs::weakly_canonical(cache_folder())) /
         "python";
}

fs::path bytecode_folder() { return cache_folder() / "bytecode"; }

fs::path package_prefix(const Package& package) {
  return stacks_folder() / package.id() / "prefix";
}

bool is_installed(const Package& package) {
  return fs::exists(stacks_folder() / package.id() / kRecordName);
}

Packages installed_packages() { return packages_with(kRecordName); }

Packages unfinished_packages() { return packages_with(kUnfinishedRecordName); }

double mebibytes_to_install(const Package& package) {
  const bool is_large = package.product == "torch" && Version(package.cuda).part(0) >= 11;
  return 1024 * (is_large ? 9.0 : package.product == "torch" ? 3.0 : 2.0);
}

void require_disk_space(const Package& package, const fs::path& folder, std::uintmax_t free_bytes) {
  const double needed_mib = mebibytes_to_install(package);
  const double free_mib = static_cast<double>(free_bytes) / kBytesPerMebibyte;
  if (free_mib >= needed_mib) return;
  throw CannotMeasure(fmt::format(
      "installing {} takes up to {}, but {} has {} free; see `perfrepro stacks` for what can be "
      "removed, or set PERFREPRO_CACHE to another disk",
      package.id(), format_mebibytes(needed_mib), folder.string(), format_mebibytes(free_mib)));
}

void install_package(const Package& package, CudaPin pin) {
  const fs::path folder = stacks_folder() / package.id();
  if (is_installed(package)) return;
  const FileLock lock = lock_package(package.id());
  if (is_installed(package)) return;

  fs::remove_all(folder);
  require_disk_space(package, stacks_folder(), fs::space(stacks_folder()).available);
  Json record = {{"format", 1}};
  record.update(to_json(package));
  write_json_file(folder / kUnfinishedRecordName, record);
  progress(fmt::format("installing {} into {}", package.id(), folder.string()));
  const Stopwatch elapsed;
  try {
    const Completed completed = package.source == PackageSource::conda
                                    ? install_conda_package(package, pin)
                                    : install_wheels(package);
    require_success(completed, package.id() + " could not be installed");
  } catch (const CannotMeasure&) {
    fs::remove_all(folder);
    throw;
  }
  fs::rename(folder / kUnfinishedRecordName, folder / kRecordName);
  progress(fmt::format("installed {} in {:.0f} s", package.id(), elapsed.seconds()));
}

std::uintmax_t package_size(const Package& package) {
  return folder_size(stacks_folder() / package.id());
}

void remove_package(const Package& package) {
  const FileLock lock = lock_package(package.id());
  fs::remove(stacks_folder() / package.id() / kRecordName);  // first, in case this is broken off
  fs::remove_all(stacks_folder() / package.id());
}

void remove_leftovers() {
  for (const auto& folder : folder_entries(stacks_folder())) {
    const std::string id = folder.filename().string();
    if (!contains(Strings{"torch", "cudnn", "python"}, id.substr(0, id.find('-')))) continue;
    const FileLock lock = lock_package(id);
    if (!fs::exists(folder / kRecordName)) fs::remove_all(folder);
  }
  clean_uv_cache();
  clean_conda_cache();
}

}  // namespace perfrepro

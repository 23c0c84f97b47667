#include "matrix/install/wheel_index.hpp"

#include "matrix/install/installers.hpp"
#include "matrix/requirement.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

/// uv cannot list versions. pip can from 21.2 on.
Strings versions_for(const Strings& question, const std::string& index, std::string& failure) {
  Command command = pip_command({"index", "versions", "--retries", "1"});
  command.arguments += question;
  if (!wheels_in(index).empty()) {
    command.arguments += {"--find-links", fs::absolute(index)};
  } else if (!index.empty()) {
    command.environment["PIP_INDEX_URL"] = index;
  }
  const Completed completed = run_with_progress(command, "asking");
  constexpr std::string_view kLabel = "Available versions:";
  for (const auto& line : split(completed.output, '\n')) {
    if (starts_with(line, kLabel))
      return split(replace_all(line.substr(kLabel.size()), " ", ""), ',');
  }
  failure = completed.last_words(3);
  return {};
}

}  // namespace

Completed resolve_wheels(const Strings& requirements, const std::string& python, Strings options,
                         const std::string& index) {
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "requirements.txt";
  write_file_atomically(file, join(requirements, "\n"));
  // A release may require a late patch of this Python, as in >=3.11.4.
  options.insert(options.begin(), {"compile", file, "--no-header", "--only-binary",
                                   ":all:", "--python-version", python + ".99"});
  return run_with_progress(uv_pip_command(options, index), "asking");
}

Strings wheel_versions(const std::string& name, const std::string& python, const std::string& index,
                       std::string& failure) {
  return versions_for({name, "--pre", "--only-binary=:all:", "--python-version", python + ".99"},
                      index, failure);
}

std::string cuda_required_by(const std::string& version, const std::string& python,
                             const std::string& index) {
  const Completed completed = resolve_wheels({"torch==" + version}, python, {}, index);
  if (!completed.status.ok()) throw CannotMeasure(completed.last_words(3));
  for (const auto& line : split(completed.output, '\n')) {
    const auto found = parse_requirement(line);
    if (found && starts_with(found->name, "nvidia-cuda-runtime")) return found->pin();
  }
  return {};
}

Strings releases_of(const std::string& name, const std::string& python) {
  std::string failure;
  Strings versions =
      versions_for({name, "--python-version", python, "--ignore-requires-python"}, "", failure);
  if (versions.empty()) throw CannotMeasure(failure);
  return versions;
}

double bytes_of_wheels(const Strings& requirements, const std::string& python) {
  const Completed lock =
      resolve_wheels(requirements, python, {"--no-deps", "--format", "pylock.toml"});
  double bytes = 0;
  for (const auto& package : split(replace_all(lock.output, "[[packages]]", "\f"), '\f')) {
    constexpr std::string_view kSize = "size = ";
    if (const std::size_t size = package.rfind(kSize); size != std::string::npos)
      bytes += std::strtod(package.substr(size + kSize.size()).c_str(), nullptr);
  }
  return bytes;
}

}  // namespace perfrepro

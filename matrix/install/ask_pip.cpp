#include "matrix/install/ask_pip.hpp"

#include <functional>
#include <nlohmann/json.hpp>

#include "matrix/install/installers.hpp"
#include "matrix/installation.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

fs::path pip_helper() { return resources_folder() / "matrix" / "install" / "ask_pip.py"; }

std::optional<Command> pip_helper_command(const Strings& arguments, const fs::path& python) {
  Strings launcher = python.empty() ? python_with_pip() : Strings{python};
  if (launcher.empty()) return std::nullopt;
  launcher.push_back(pip_helper());
  return pip_command(arguments, launcher);
}

/// pip may print other lines too, if its configuration makes it verbose.
std::optional<JsonNode> pip_helper_answer(const Completed& completed) {
  if (!completed.status.ok()) return std::nullopt;
  for (const auto& line : split(completed.output, '\n')) {
    if (starts_with(line, "{\"")) return JsonNode::parse(line, "pip's answer");
  }
  return std::nullopt;
}

Completed ask_index(Strings question, const std::string& python_release, const std::string& index) {
  question.insert(question.end(),
                  {"--only-binary=:all:", "--python-version", python_release, "--retries", "1"});
  auto command = pip_helper_command(question, {});
  if (!command) throw CannotMeasure(missing_installer(PackageSource::pip));
  use_index(*command, index);
  return run_with_progress(*command, "asking");
}

JsonNode require_answer(const Completed& completed) {
  if (const auto answer = pip_helper_answer(completed)) return *answer;
  throw CannotMeasure(completed.last_words(1));
}

std::vector<RequirementEntry> read_requirement_entries(const JsonNode& answer) {
  std::vector<RequirementEntry> entries;
  for (const auto& node : answer.items_of("entries")) {
    entries.push_back({node.at("number").integer(), node.at("line").text(), node.text_of("name"),
                       node.flag_of("pinned"), node.flag_of("invalid"), node.texts_of("includes"),
                       node.texts_of("constraints"), node.text_of("wanted"),
                       node.flag_of("elsewhere")});
  }
  return entries;
}

}  // namespace

std::optional<std::vector<RequirementEntry>> parse_requirements(const std::string& text,
                                                                const fs::path& python) {
  const fs::path cached = cache_folder() / "requirements" / short_hash(read_file(pip_helper())) /
                          (std::to_string(std::hash<std::string>{}(text)) + ".json");
  if (fs::exists(cached)) return read_requirement_entries(JsonNode::load(cached));
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "requirements.txt";
  write_file_atomically(file, text);
  const auto command = pip_helper_command({"parse", file}, python);
  if (!command) return std::nullopt;
  const Completed completed = run_command(*command);
  const auto answer = pip_helper_answer(completed);
  if (!answer) {
    const std::string failure = "pip could not parse the requirements:\n" + completed.last_words(5);
    if (!python.empty()) throw CannotMeasure(failure);
    // This machine's pip may be too old, or uv may be offline. The stack's own pip may still work.
    progress(failure);
    return std::nullopt;
  }
  write_json_file(cached, answer->raw());
  return read_requirement_entries(*answer);
}

Strings wheels_in(const std::string& index) {
  Strings wheels;
  if (std::error_code absent; !fs::is_directory(index, absent)) return wheels;
  for (const auto& file : folder_entries(index)) {
    if (file.extension() == ".whl") wheels.push_back(file.filename());
  }
  return wheels;
}

void use_index(Command& pip, const std::string& index) {
  if (!wheels_in(index).empty()) {
    pip.arguments.insert(pip.arguments.end(), {"--find-links", fs::absolute(index)});
  } else if (!index.empty()) {
    pip.environment["PIP_INDEX_URL"] = index;
  }
}

Strings wheel_versions(const std::string& name, const std::string& python_release,
                       const std::string& index, std::string& failure) {
  const Completed completed = ask_index({"versions", name, "--pre"}, python_release, index);
  if (const auto answer = pip_helper_answer(completed)) return answer->texts_of("versions");
  failure = completed.last_words(3);
  return {};
}

std::string torch_wheel_cuda(const std::string& version, const std::string& python_release,
                             const std::string& index) {
  return require_answer(ask_index({"cuda", version}, python_release, index)).text_of("cuda");
}

PackageReleases package_releases(const std::string& name, const std::string& python_release) {
  const JsonNode answer =
      require_answer(ask_index({"releases", name, python_release}, python_release, ""));
  return {answer.texts_of("versions"), answer.texts_of("with_wheel"),
          answer.number_of("bytes").value_or(0)};
}

std::optional<Command> pip_install_command(const std::string& python_release,
                                           const Strings& arguments) {
  Strings all = {"install", python_release};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return pip_helper_command(all, {});
}

}  // namespace perfrepro

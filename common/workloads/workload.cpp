#include "workloads/workload.hpp"

#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "model/measurement.hpp"
#include "ops/replay/replay.hpp"
#include "support/errors.hpp"
#include "workloads/command/suite_files.hpp"

namespace perfrepro {
namespace {

void add_workload(Workloads& workloads, const Workload& added) {
  for (auto& workload : workloads) {
    if (workload.name() != added.name()) continue;
    if (workload.declaration.sources != added.declaration.sources) {
      throw BadInput(fmt::format("two different workloads are named {}", added.name()));
    }
    if (workload.cases.empty() || added.cases.empty()) {
      workload.cases.clear();
    } else {
      add_once(workload.cases, added.cases.front());
    }
    return;
  }
  workloads.push_back(added);
}

bool is_valid_utf8(const std::string& text) {
  const Json json = text;
  return json.dump(-1, ' ', false, Json::error_handler_t::ignore) ==
         json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Letters of any script are kept. Results are JSON, so other encodings are spelt in hexadecimal.
std::string name_of_file(const fs::path& given) {
  constexpr unsigned char kLastAscii = 0x7F;
  std::string stem = given.filename().string();
  const std::size_t dot =
      stem.find(ends_with(stem, ".replay.json") ? ".replay.json" : given.extension().string());
  stem.erase(std::max<std::size_t>(dot, 1));
  const bool is_text = is_valid_utf8(stem);
  std::string name;
  for (const char letter : stem) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte <= kLastAscii) {
      name += std::isalnum(byte) != 0 ? letter : '_';
    } else {
      name += is_text ? std::string(1, letter) : fmt::format("_{:02x}", byte);
    }
  }
  return name;
}

/// A Python file or a replay file is named after its file, and is refused before any install.
Workload workload_of_file(const std::vector<Declaration>& known, const fs::path& given) {
  const fs::path file = fs::canonical(given);
  std::string name = name_of_file(given);
  const bool is_python = Declaration::kind_of(given) == Declaration::Kind::python;
  if (!is_python) {
    read_replay(given);
  } else if (const std::string text = read_text_file(given);
             !includes(text, "bench_") && !includes(text, "import *")) {
    throw BadInput(no_bench_function(given));
  }
  for (const auto& declaration : known) {
    if (declaration.sources == Strings{file}) return {declaration};
  }
  // Or conv2d.py would be held to the thresholds of the repro conv2d.
  if (any_of(known, [&](const auto& other) { return other.name == name; }))
    name += is_python ? "_py" : "_replay";
  Declaration declaration;
  declaration.name = name;
  declaration.folder = file.parent_path();
  declaration.sources = {
      Declaration::kind_of(file) == Declaration::kind_of(given) ? file : fs::absolute(given)};
  return {declaration, {}, declaration.sources[0]};
}

/// A path may go on with the name of a case: `my/repro/forward`.
Workloads workloads_at(const Installation& installation, const std::vector<Declaration>& known,
                       const fs::path& argument) {
  std::error_code absent;
  const auto is_file = [&](const fs::path& path) {
    return Declaration::kind_of(path) != Declaration::Kind::repro &&
           fs::is_regular_file(path, absent);
  };
  const auto is_workload = [&](const fs::path& path) {
    return is_file(path) || fs::exists(path / "CMakeLists.txt", absent);
  };
  const bool names_case = !is_workload(argument) && argument.has_parent_path();
  const fs::path path = names_case ? argument.parent_path() : argument;
  Workloads found;
  if (!is_workload(path) || (names_case && fs::exists(argument, absent))) return found;
  if (is_file(path)) {
    found.push_back(workload_of_file(known, path));
  } else if (includes(read_file(path / "CMakeLists.txt"), "perfrepro_add_repro")) {
    for (const auto& declaration : declarations_in(installation, {path})) {
      const bool is_known =
          any_of(known, [&](const auto& other) { return other.folder == declaration.folder; });
      found.push_back({declaration, {}, is_known ? "" : fs::canonical(path).string()});
    }
  }
  for (auto& workload : found) {
    if (names_case) workload.cases = {workload.name() + "/" + argument.filename().string()};
  }
  return found;
}

/// The name of one of its cases may follow, and may hold '/'.
Workloads suite_at(const std::vector<Declaration>& known, const std::string& argument) {
  for (std::size_t end = 0; end < argument.size();) {
    end = next_of(argument, "/", end + 1);
    const fs::path path = argument.substr(0, end);
    std::error_code absent;
    if (end < argument.size() && fs::exists(argument, absent)) continue;
    if (end < argument.size() && !fs::is_regular_file(path, absent)) continue;
    const Strings words = command_for_suite(path);
    if (words.empty()) break;
    const bool is_whole_of_asv = fs::path(words.back()).extension() == ".json";
    Workload workload = workload_of_command(known, {words}, is_whole_of_asv ? "asv" : "");
    if (end < argument.size()) workload.cases = {workload.name() + argument.substr(end)};
    return {workload};
  }
  return {};
}

Workloads workloads_named(const Installation& installation, const std::vector<Declaration>& known,
                          const std::string& argument) {
  Strings names;
  for (const auto& declaration : known) {
    names.push_back(declaration.name);
    if (declaration.name != workload_of(argument)) continue;
    const bool is_whole = argument == declaration.name || argument == declaration.name + "/";
    return {{declaration, is_whole ? Strings{} : Strings{argument}}};
  }
  Workloads found = suite_at(known, argument);
  if (found.empty()) found = workloads_at(installation, known, argument);
  if (!found.empty()) return found;
  if (fs::exists(argument)) {
    throw BadInput(fmt::format(
        "{} is not a workload. One is a .py file, a notebook, a replay's .json file, or a folder "
        "with asv.conf.json or whose CMakeLists.txt calls perfrepro_add_repro. For a project's "
        "repro by its name, add --project with the build folder",
        argument));
  }
  if (starts_with(argument, ".") || starts_with(argument, "/") || includes(argument, ".py") ||
      includes(argument, ".ipynb") || includes(argument, ".json")) {
    throw BadInput(fmt::format("{} does not exist", argument));
  }
  throw BadInput(unknown_name("repro", workload_of(argument), names));
}

}  // namespace

Workloads select_workloads(const Installation& installation, const std::vector<Declaration>& known,
                           const Strings& arguments, const Strings& labels) {
  Workloads workloads;
  for (const auto& argument : arguments) {
    for (const auto& found : workloads_named(installation, known, argument))
      add_workload(workloads, found);
  }
  Strings known_labels;
  std::vector<Declaration> in_order = known;
  std::stable_partition(in_order.begin(), in_order.end(),
                        [](const auto& repro) { return contains(repro.labels, kFoundingLabel); });
  for (const auto& declaration : in_order) {
    bool wanted = arguments.empty() && labels.empty() && !contains(declaration.labels, kSlowLabel);
    for (const auto& label : declaration.labels) {
      add_once(known_labels, label);
      wanted = wanted || contains(labels, label);
    }
    if (wanted) add_workload(workloads, {declaration});
  }
  for (const auto& label : labels) {
    if (!contains(known_labels, label)) throw BadInput(unknown_name("label", label, known_labels));
  }
  return workloads;
}

Workload workload_of_command(const std::vector<Declaration>& known, const CommandSpec& command,
                             const std::string& name) {
  command.check();
  Declaration declaration;
  const CommandSpec measured =
      command.serve.empty() ? command : CommandSpec{split_words(command.serve)};
  const std::string file = fs::path(measured.script()).filename();
  declaration.name =
      name_of_file(name.empty() ? fs::path(file).stem() += ".py" : fs::path(name + ".py"));
  if (!name.empty() && declaration.name != name)
    throw BadInput(fmt::format("--name takes letters, digits and '_', as in {}", declaration.name));
  if (any_of(known, [&](const auto& other) { return other.name == declaration.name; }))
    declaration.name += "_command";
  declaration.folder = fs::current_path();
  declaration.command = command;
  return {declaration, {}, command.identity(declaration.folder)};
}

std::string no_bench_function(const fs::path& file) {
  return file.string() +
         " has no bench_ function. To measure it as a script, end the command with `-- python " +
         file.string() +
         "`. Or add a function that sets up and returns the callable to time:\n"
         "  def bench_step(device):\n"
         "      x = torch.randn(512, 512, device=device)\n"
         "      return lambda: x @ x";
}

TorchNeed need_of_torch(const Workloads& workloads) {
  const auto does_without = [](const Workload& workload) {
    const Declaration& declared = workload.declaration;
    if (declared.kind() != Declaration::Kind::python) return declared.command.has_value();
    const std::string text = read_file(declared.sources.at(0));
    return !includes(text, "torch") &&
           (includes(text, "tensorflow") || includes(text, "keras") || includes(text, "jax") ||
            contains(declared.labels, kReducedLabel));
  };
  return !workloads.empty() && all_of(workloads, does_without) ? TorchNeed::optional
                                                               : TorchNeed::required;
}

int preferred_threads(const Workloads& workloads) {
  std::vector<int> counts;
  for (const auto& workload : workloads) add_once(counts, workload.declaration.threads);
  return counts.size() == 1 ? counts.front() : 0;
}

std::optional<Device> preferred_device(const Workloads& workloads) {
  const bool all_cpu =
      all_of(workloads, [](const auto& workload) { return workload.declaration.device == "cpu"; });
  return all_cpu && !workloads.empty() ? std::optional(Device{}) : std::nullopt;
}

}  // namespace perfrepro

#include "matrix/install/layer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "matrix/install/installers.hpp"
#include "matrix/install/package_cache.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

fs::path layer_script(const char* name) { return resources_folder() / "matrix" / "install" / name; }

/// Changes whenever a file or folder that the lines name does.
std::string digest_of_local_files(const fs::path& python, const Strings& lines) {
  Command command{{python, "-B", layer_script("local_files.py")}};
  for (const auto& line : lines) {
    const bool is_plain = line.find_first_of("/$") == std::string::npos &&
                          line.find_first_of("-.") != 0 && !includes(line, ".whl") &&
                          !includes(line, ".tar") && !includes(line, ".zip");
    if (!is_plain) command.arguments.push_back(line);
  }
  if (command.arguments.size() == 3) return {};
  const Completed completed = run_command(command);
  require_success(completed, "the local files among the requirements could not be read");
  return completed.output;
}

/// This machine's pip may be too new for an old stack's Python, so that Python's own comes first.
Strings python_with_pip_for(const fs::path& python) {
  if (!require_interpreter(python).has_pip &&
      !run_command({{python, "-m", "ensurepip"}}).status.ok()) {
    if (python_with_pip().empty()) throw CannotMeasure(missing_installer(PackageSource::pip));
    return python_with_pip();
  }
  // layer.py asks questions that pip answers from 21.2 on.
  require_success(run_command(*pip_command({"install", "pip>=21.2"}, {python, "-m", "pip"})),
                  "this stack's pip is too old, and a later one could not be installed");
  return {python};
}

void fill_layer(const fs::path& folder, const Stack& stack, const Requirements& packages,
                Firmness firmness) {
  const fs::path python = folder / "bin" / "python";
  Strings launcher = python_with_pip_for(python);
  const Interpreter layer = require_interpreter(python);
  const Strings kinds = {"carried", "listed", "added", "keyed"};
  Json lines = Json::array();
  for (const auto& line : packages.lines)
    lines.push_back({{"text", line}, {"place", lookup(packages.places, line)}});
  write_json_file(folder / "job.json", {{"kind", kinds.at(static_cast<std::size_t>(firmness))},
                                        {"lines", lines},
                                        {"constraints", constraints_for(stack.libtorch.version)},
                                        {"python", layer.version},
                                        {"sites", layer.sites}});
  launcher.insert(launcher.end(), {"-B", layer_script("layer.py")});
  Command command = *pip_command({folder}, launcher);
  // pip would take a package there for installed.
  command.environment["PYTHONPATH"] = "";
  if (stack.release && !stack.release->index.empty())
    command.environment["PIP_EXTRA_INDEX_URL"] = stack.release->index;
  const Completed completed = run_with_progress(command, "installing");
  if (const auto refusal = try_read_file(folder / "refusal")) throw CannotMeasure(*refusal);
  const bool has_torch = !stack.libtorch.is_absent();
  require_success(completed, "the packages asked for could not be installed" +
                                 (has_torch ? " beside torch " + stack.libtorch.version : ""));
  if (!fs::exists(fs::path(layer.sites.at(0)) / "torch")) return;
  throw CannotMeasure(has_torch
                          ? "one of the packages asked for would replace the stack's torch"
                          : "one of the packages asked for needs torch, and the stack has none");
}

}  // namespace

Layer provide_layer(const fs::path& below, const Stack& stack, const Requirements& packages,
                    Firmness firmness) {
  const Strings& lines = packages.lines;
  const Strings sites = require_interpreter(below).sites;
  Strings identity = {below, std::to_string(static_cast<int>(firmness)),
                      digest_of_local_files(below, lines),
                      join(constraints_for(stack.libtorch.version), " ")};
  for (const auto& line : lines) identity.push_back(line + lookup(packages.places, line));
  for (const auto& record : package_records(sites)) identity.push_back(record);
  const fs::path folder = python_layers_folder(stack.release) / digest_of(identity);
  const bool is_keyed = firmness == Firmness::keyed;
  make_once(folder, is_keyed ? join(lines, ", ") : counted(lines.size(), "requirement"), [&] {
    make_environment_over(folder, below, sites);
    fill_layer(folder, stack, packages, firmness);
  });
  return {folder / "bin" / "python", JsonNode::load(folder / "outcome.json").texts_of("notes")};
}

void make_environment_over(const fs::path& folder, const fs::path& base, const Strings& sites) {
  require_success(run_command({{base, "-m", "venv", "--without-pip", folder}}),
                  base.string() + " could not make a virtual environment");
  std::string lines;
  for (const auto& site : sites)
    lines += fmt::format("import site; site.addsitedir({})\n", json_text(site));
  write_file_atomically(folder_entries(folder / "lib").at(0) / "site-packages" / "stack.pth",
                        lines);
}

void make_once(const fs::path& folder, const std::string& what, const std::function<void()>& make) {
  const FileLock lock(folder.string() + ".lock", "installing " + what);
  if (fs::exists(folder / "ready") && fs::exists(folder / "bin" / "python")) return;
  fs::remove_all(folder);
  progress(fmt::format("installing {} into {}", what, folder.string()));
  try {
    make();
  } catch (const CannotMeasure&) {
    fs::remove_all(folder);
    throw;
  }
  write_file_atomically(folder / "ready", "");
}

std::vector<fs::path> package_records(const Strings& sites) {
  std::vector<fs::path> records;
  for (const auto& site : sites) {
    for (const auto& entry : folder_entries(site)) {
      if (entry.extension() == ".dist-info" || entry.extension() == ".egg-info")
        records.push_back(entry);
    }
  }
  return records;
}

std::string digest_of(const Strings& parts) {
  return fmt::format("{:016x}", std::hash<std::string>{}(join(parts, "\n")));
}

Interpreter require_interpreter(const fs::path& program) {
  const auto python = probe_interpreter(program);
  if (!python) throw CannotMeasure(program.string() + " does not run as Python 3.6 or later");
  return *python;
}

void require_success(const Completed& completed, const std::string& what) {
  if (completed.status.ok()) return;
  throw CannotMeasure(
      fmt::format("{} ({}):\n{}", what, completed.status.text(), completed.last_words(15)));
}

}  // namespace perfrepro

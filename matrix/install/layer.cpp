#include "matrix/install/layer.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "matrix/install/installers.hpp"
#include "matrix/install/layer_filling.hpp"
#include "matrix/install/package_cache.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"

namespace perfrepro {

Layer provide_layer(const fs::path& below, const Stack& stack, const Requirements& packages,
                    PinSource source) {
  const Strings& lines = packages.lines;
  const Strings sites = require_interpreter(below).sites;
  Strings identity = {below, std::to_string(static_cast<int>(source)) + stack.spec.value("date"),
                      digest_of_local_files(below, lines),
                      join(constraints_for(stack.libtorch.version), " ")};
  for (const auto& line : lines) identity.push_back(line + lookup(packages.places, line));
  for (const auto& site : sites) {
    for (const auto& entry : folder_entries(site))
      if (ends_with(entry.string(), "-info")) identity.push_back(entry);
  }
  const fs::path folder = python_layers_folder(stack.release) / digest_of(identity);
  const bool is_keyed = source == PinSource::stack_key;
  make_once(folder, is_keyed ? join(lines, ", ") : counted(lines.size(), "requirement"), [&] {
    make_environment_over(folder, below, sites);
    write_json_file(folder / "outcome.json",
                    {{"notes", fill_layer(folder, stack, packages, source)}});
    if (!fs::exists(site_of(folder) / "torch")) return;
    throw CannotMeasure(stack.libtorch.is_absent()
                            ? "one of the packages asked for needs torch, and the stack has none"
                            : "one of the packages asked for would replace the stack's torch");
  });
  return {folder / "bin" / "python", JsonNode::load(folder / "outcome.json").texts_of("notes")};
}

void make_environment_over(const fs::path& folder, const fs::path& base, const Strings& sites) {
  require_success(run_command({{base, "-m", "venv", "--without-pip", folder}}),
                  base.string() + " could not make a virtual environment");
  std::string lines;
  for (const auto& site : sites)
    lines += fmt::format("import site; site.addsitedir({})\n", json_text(site));
  write_file_atomically(site_of(folder) / "stack.pth", lines);
}

fs::path site_of(const fs::path& environment) {
  return folder_entries(environment / "lib").at(0) / "site-packages";
}

void install_exactly(const fs::path& environment, const Strings& lines, const std::string& what,
                     const Strings& indexes) {
  write_file_atomically(environment / "requirements.txt", join(lines, "\n"));
  const Command command =
      uv_pip_command({"install", "--no-deps", "--requirement", environment / "requirements.txt",
                      "--python", environment / "bin" / "python"},
                     join(indexes, " "), /*is_extra=*/true);
  require_success(run_with_progress(command, "installing"), what + " cannot be installed as it is");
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

std::string digest_of(const Strings& parts) {
  return fmt::format("{:016x}", std::hash<std::string>{}(join(parts, "\n")));
}

Interpreter require_interpreter(const fs::path& program) {
  const auto python = probe_interpreter(program);
  if (!python) throw CannotMeasure(program.string() + " does not run as Python 3.6 or later");
  return *python;
}

}  // namespace perfrepro

#include "matrix/install/python_environment.hpp"

#include <fmt/format.h>

#include "matrix/install/installers.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/probe.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

Interpreter require_interpreter(const fs::path& program) {
  const auto python = probe_interpreter(program);
  if (!python) throw CannotMeasure(program.string() + " does not run as Python 3.6 or later");
  return *python;
}

/// "3.7" for a wheel that holds _C.cpython-37m-x86_64-linux-gnu.so; empty for a plain LibTorch.
std::string python_of_wheel(const LibTorch& libtorch) {
  constexpr std::string_view kStart = "_C.cpython-3";
  for (const auto& file : folder_entries(libtorch.root)) {
    const std::string name = file.filename().string();
    if (starts_with(name, kStart))
      return "3." + Version(name.substr(kStart.size())).first_parts(1).text();
  }
  return {};
}

std::optional<fs::path> own_interpreter(const Installation& installation, const Stack& stack) {
  const fs::path& root = stack.libtorch.root;
  std::vector<fs::path> candidates;
  if (stack.spec.origin == StackSpec::Origin::folder) {
    candidates = {stack.spec.folder, stack.spec.folder / "bin" / "python"};
  }
  // The active Python comes before the one that owns the files: it may be a layer over that.
  for (const char* name : {"python3", "python"}) {
    const auto active = find_program(name);
    if (active && !stack.release && stack.spec.origin == StackSpec::Origin::current)
      candidates.push_back(*active);
  }
  candidates.push_back(root / "bin" / "python");
  candidates.push_back((root / "../../../../bin/python3").lexically_normal());
  if (const auto named = find_program("python" + python_of_wheel(stack.libtorch));
      named && !stack.release)
    candidates.push_back(*named);
  for (const auto& candidate : candidates) {
    if (!fs::is_regular_file(candidate)) continue;
    const auto python = probe_interpreter(candidate);
    if (!python || python->torch.empty()) continue;
    const auto found = locate_libtorch(installation, python->torch);
    if (found && found->root == root) return fs::absolute(candidate);
  }
  return std::nullopt;
}

fs::path interpreter_of_release(const std::string& release) {
  for (const std::string& name : {"python" + release, std::string("python3")}) {
    const auto program = find_program(name);
    const auto found = program ? probe_interpreter(*program) : std::nullopt;
    if (found && found->has_venv && found->version == release) return *program;
  }
  const Package python{"python", release, "", PackageSource::conda, "python=" + release};
  if (!is_installed(python) && !has_installer(PackageSource::conda)) {
    throw CannotMeasure(
        fmt::format("this stack's wheels are for Python {0}: put python{0} on PATH, or micromamba "
                    "to install it",
                    release));
  }
  install_package(python);
  return package_prefix(python) / "bin" / "python";
}

void require_success(const Completed& completed, const std::string& what) {
  if (completed.status.ok()) return;
  throw CannotMeasure(
      fmt::format("{} ({}):\n{}", what, completed.status.text(), last_lines(completed.log, 15)));
}

/// A virtual environment that also sees the packages in `sites`. pip never changes those.
void make_layer(const fs::path& folder, const fs::path& base, const Strings& sites) {
  require_success(run_command({{base, "-m", "venv", "--without-pip", folder}}),
                  base.string() + " could not make a virtual environment");
  std::string lines;
  for (const auto& site : sites)
    lines += fmt::format("import site; site.addsitedir({})\n", json_text(site));
  write_file_atomically(folder_entries(folder / "lib").at(0) / "site-packages" / "stack.pth",
                        lines);
}

void install_into_layer(const fs::path& folder, const Strings& lines, const Stack& stack) {
  const fs::path python = folder / "bin" / "python";
  write_file_atomically(folder / "requirements.txt", join(lines, "\n") + '\n');
  write_file_atomically(folder / "constraints.txt",
                        join(constraints_for(stack.libtorch.version), "\n") + '\n');
  const Strings arguments = {"install",
                             "--prefer-binary",
                             "--progress-bar",
                             "off",
                             "-r",
                             folder / "requirements.txt",
                             "-c",
                             folder / "constraints.txt"};
  // This machine's pip may be too new for an old stack's Python, so that Python's own comes first.
  const bool has_pip =
      require_interpreter(python).has_pip || run_command({{python, "-m", "ensurepip"}}).status.ok();
  // Before 20.3 pip installs packages whose needs conflict, such as another torch's torchvision.
  if (has_pip) {
    require_success(run_command(*pip_command({"install", "pip>=20.3"}, {python, "-m", "pip"})),
                    "this stack's pip is too old, and a later one could not be installed");
  }
  Strings through_host = {"--python", python};
  through_host.insert(through_host.end(), arguments.begin(), arguments.end());
  auto command =
      has_pip ? pip_command(arguments, {python, "-m", "pip"}) : pip_command(through_host);
  if (!command) throw CannotMeasure(missing_installer(PackageSource::pip));
  if (stack.release && !stack.release->index.empty())
    command->environment["PIP_EXTRA_INDEX_URL"] = stack.release->index;
  require_success(run_with_progress(*command, "installing"),
                  fmt::format("the packages asked for could not be installed beside torch {}",
                              stack.libtorch.version));
  if (fs::exists(folder_entries(folder / "lib").at(0) / "site-packages" / "torch")) {
    throw CannotMeasure("one of the packages asked for would replace the stack's torch");
  }
}

/// Makes an environment once. One that was broken off lacks its mark, and is made again.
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

Requirements parse_with_own_pip(const Requirements::Unparsed& asked,
                                const std::optional<fs::path>& own) {
  if (!own) throw CannotMeasure("adding packages to this stack needs pip 20 or later, or uv");
  const TemporaryFolder scratch;
  fs::path python = *own;
  if (!require_interpreter(python).has_pip) {
    require_success(
        run_command({{python, "-m", "venv", scratch.path()}}),
        "adding packages needs pip or uv, and this stack's Python could not supply pip");
    python = scratch.path() / "bin" / "python";
  }
  Requirements requirements = read_requirements(asked.packages, asked.files, python);
  for (const auto& note : requirements.notes) progress(note);
  return requirements;
}

}  // namespace

PythonEnvironment provide_python(const Installation& installation, const Stack& stack,
                                 const Requirements& asked) {
  const fs::path home = python_layers_folder(stack.release);
  LibTorch libtorch = stack.libtorch;
  std::optional<fs::path> own = own_interpreter(installation, stack);
  const Requirements requirements =
      asked.unparsed ? parse_with_own_pip(*asked.unparsed, own) : asked;
  Strings lines = requirements.lines;
  if (stack.release && stack.release->source == PackageSource::conda &&
      !requirements.companions.empty()) {
    // PyPI's torchvision does not load into conda-forge's torch.
    const fs::path prefix = home / ("conda-" + join(requirements.companions, "-"));
    make_once(prefix, join(requirements.companions, ", "), [&] {
      require_success(install_with_conda(*stack.release, prefix, requirements.companions),
                      fmt::format("conda-forge has no {} for torch {}; try source=pip",
                                  join(requirements.companions, " and "), libtorch.version));
    });
    own = prefix / "bin" / "python";
    libtorch = locate_libtorch(installation, prefix).value();
  } else {
    lines.insert(lines.end(), requirements.companions.begin(), requirements.companions.end());
  }
  if (own && lines.empty()) return {*own, libtorch};
  if (!own && python_of_wheel(libtorch).empty()) {
    throw CannotRunHere(fmt::format("a Python file needs PyTorch, and {} is a LibTorch alone",
                                    libtorch.root.string()));
  }
  const fs::path layer =
      home / short_hash(join({own.value_or(""), libtorch.root, libtorch.version, join(lines, "\n")},
                             "\n"));
  make_once(layer, lines.empty() ? "an interpreter" : counted(lines.size(), "requirement"), [&] {
    make_layer(layer, own ? *own : interpreter_of_release(python_of_wheel(libtorch)),
               own ? require_interpreter(*own).sites : Strings{libtorch.root.parent_path()});
    if (!lines.empty()) install_into_layer(layer, lines, stack);
  });
  return {layer / "bin" / "python", libtorch};
}

}  // namespace perfrepro

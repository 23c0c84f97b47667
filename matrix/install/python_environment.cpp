#include "matrix/install/python_environment.hpp"

#include <fmt/format.h>

#include <utility>

#include "matrix/environment_file.hpp"
#include "matrix/inherited_packages.hpp"
#include "matrix/install/installed.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/layer.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/probe.hpp"
#include "matrix/python_choice.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

std::optional<fs::path> own_interpreter(const Stack& stack) {
  if (stack.libtorch.is_absent()) return interpreter_without_torch(stack.spec);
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
  if (const auto named = find_program("python" + python_of_torch(stack.libtorch.root));
      named && !stack.release)
    candidates.push_back(*named);
  for (const auto& candidate : candidates) {
    if (!fs::is_regular_file(candidate)) continue;
    const auto python = probe_interpreter(candidate);
    if (!python || python->torch.empty()) continue;
    const auto found = locate_libtorch(python->torch);
    if (found && found->root == root) return fs::absolute(candidate);
  }
  return std::nullopt;
}

/// One or two numbers name the newest release of that series, as they do for `torch`.
std::string requirement_for(const std::string& name, const std::string& version) {
  const bool is_series = Version::is_plain(version) && split(version, '.').size() < 3;
  return name + "==" + version + (is_series ? ".*" : "");
}

std::string lines_named_in(const std::string& log, const Requirements& listed) {
  Strings named;
  for (const auto& spec : listed.conda) {
    if (includes(log, " " + spec.substr(0, spec.find_first_of("=<>!~")) + " "))
      named.push_back(fmt::format("{}: '{}'", lookup(listed.places, spec), spec));
  }
  return named.empty() ? "a line of the file" : join(named, " and ");
}

/// The stack's build of torch again, in an environment that also has these.
fs::path conda_environment_with(const Stack& stack, const Strings& companions,
                                const Requirements& listed) {
  Strings specs = companions + listed.conda;
  fs::path prefix = python_layers_folder(stack.release) / ("conda-" + digest_of(specs));
  make_once(prefix, join(specs, ", "), [&] {
    // A file's packages may need another Python, but a companion must not bring one along.
    if (listed.conda.empty()) specs.push_back("python=" + python_of_torch(stack.libtorch.root));
    const Completed completed = install_with_conda(*stack.release, prefix, specs);
    require_success(
        completed,
        listed.conda.empty()
            ? fmt::format("conda-forge has no {} for torch {}; try source=pip",
                          join(companions, " and "), stack.libtorch.version)
            : fmt::format("{} is not available from conda-forge beside torch {}",
                          lines_named_in(completed.log, listed), stack.libtorch.version));
  });
  return prefix;
}

/// For `torch=none`: of the Python that the stack names, or else of the one on PATH.
fs::path empty_environment(const StackSpec& spec) {
  std::string release = spec.value("python");
  if (release.empty() && !spec.file.empty()) release = read_environment_file(spec.file).python;
  if (release.empty()) release = probe_interpreter("python3").value_or(Interpreter{}).version;
  if (release.empty())
    throw CannotMeasure("torch=none needs python3 on PATH, or a release such as python=3.12");
  const fs::path folder = python_layers_folder(std::nullopt) / ("empty-" + release);
  make_once(folder, "an interpreter",
            [&] { make_environment_over(folder, interpreter_of_release(release), {}); });
  return folder / "bin" / "python";
}

/// torch.compile counts on the setuptools that environments had before Python 3.12.
void add_setuptools_for(const LibTorch& libtorch, const fs::path& environment) {
  if (fs::exists(libtorch.root / "_inductor") &&
      !fs::exists(libtorch.root.parent_path() / "setuptools"))
    run_command({{environment / "bin" / "python", "-m", "ensurepip"}});
}

/// Gives a stack of bare wheels an interpreter.
fs::path interpreter_for_wheels(const Stack& stack) {
  const LibTorch& libtorch = stack.libtorch;
  if (libtorch.is_absent()) return empty_environment(stack.spec);
  if (python_of_torch(libtorch.root).empty()) {
    throw CannotRunHere(fmt::format("a Python file needs PyTorch, and {} is a LibTorch alone",
                                    libtorch.root.string()));
  }
  const fs::path folder = python_layers_folder(stack.release) /
                          digest_of({libtorch.root, libtorch.version, "setuptools"});
  make_once(folder, "an interpreter", [&] {
    make_environment_over(folder, interpreter_of_release(python_of_torch(libtorch.root)),
                          {libtorch.root.parent_path()});
    add_setuptools_for(libtorch, folder);
  });
  return folder / "bin" / "python";
}

/// A wheel of torch finds NVIDIA's libraries by a path from its own files, so other versions of
/// those need its wheels again in one environment with them. uv links them, and makes no second
/// copy.
std::optional<fs::path> environment_with_pins(const Stack& stack, const Strings& pins) {
  const InstalledPackages own = packages_in({stack.libtorch.root.parent_path()});
  StringMap versions;
  for (const auto& [name, package] : own) versions[name] = package.version;
  const StringMap before = versions;
  for (const auto& line : pins) {
    const Requirement pin = parse_requirement(line).value();
    versions[pin.name] = pin.allows(lookup(before, pin.name)) ? before.at(pin.name) : pin.pin();
  }
  if (versions == before) return std::nullopt;
  const Strings lines =
      mapped(versions, [](const auto& pin) { return pin.first + "==" + pin.second; });
  const fs::path folder = python_layers_folder(stack.release) / ("pins-" + digest_of(lines));
  make_once(folder, "torch with the pinned " + first_few(differing_keys(before, versions), 3), [&] {
    make_environment_over(folder, interpreter_of_release(python_of_torch(stack.libtorch.root)), {});
    install_exactly(folder, lines, "torch with those pins", {stack.release->index});
    add_setuptools_for(stack.libtorch, folder);
  });
  return folder;
}

struct LayerRequest {
  PinSource source;
  Requirements packages;
};

/// In the order of their layers.
std::vector<LayerRequest> layer_requests(const Stack& stack, const Requirements& inherited,
                                         const Requirements& asked) {
  Requirements listed;
  if (!stack.spec.file.empty()) {
    const EnvironmentFile file = read_environment_file(stack.spec.file);
    listed = file.packages;
    const bool has_its_wheel = stack.release && stack.release->source == PackageSource::pip &&
                               !file.torch.empty() &&
                               Version(file.torch) == Version(stack.release->version);
    if (!has_its_wheel && !std::exchange(listed.with_torch, {}).empty())
      listed.notes.emplace_back(
          "its pins of triton and NVIDIA's libraries are for another build of torch, and are left "
          "out");
  }
  Requirements keyed;
  for (const auto& [name, version] : stack.spec.packages()) {
    if (comes_with_torch(name) && stack.release && stack.release->source == PackageSource::pip) {
      listed.with_torch.push_back(name + "==" + version);
      continue;
    }
    (is_companion(name) ? keyed.companions : keyed.lines).push_back(requirement_for(name, version));
    // The key wins, also over a line that was not available.
    const auto is_replaced = [&, &key = name](const std::string& line) {
      return package_name(line.substr(0, line.find_first_of(" =<>!~[;@"))) == key;
    };
    remove_where(listed.lines, is_replaced);
  }
  return {{PinSource::inherited, inherited},
          {PinSource::environment_file, listed},
          {PinSource::with_option, asked},
          {PinSource::stack_key, keyed}};
}

}  // namespace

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

PythonEnvironment provide_python(const Stack& stack, const Requirements& asked) {
  const std::optional<fs::path> own = own_interpreter(stack);
  PythonEnvironment python{own ? *own : interpreter_for_wheels(stack), stack.libtorch};
  const auto replaced =
      stack.replaced ? own_interpreter({stack.spec, stack.device, *stack.replaced}) : std::nullopt;
  const auto layers =
      layer_requests(stack, inherited_packages(stack.spec, python.interpreter, replaced), asked);
  // PyPI's torchvision does not load into conda-forge's torch.
  const bool is_conda = stack.release && stack.release->source == PackageSource::conda;
  Strings companions;
  Requirements listed;
  for (const auto& [source, packages] : layers) {
    for (const auto& name : packages.companions) add_once(companions, name);
    if (source == PinSource::environment_file) listed = packages;
  }
  std::optional<fs::path> prefix;
  if (is_conda && !(companions.empty() && listed.conda.empty()))
    prefix = conda_environment_with(stack, companions, listed);
  if (!listed.with_torch.empty()) prefix = environment_with_pins(stack, listed.with_torch);
  if (prefix) python = {*prefix / "bin" / "python", locate_libtorch(*prefix).value()};
  python.program_folders = {python.interpreter.parent_path()};
  for (auto [source, packages] : layers) {
    if (!is_conda) packages.lines += packages.companions;
    for (const auto& note : packages.notes) add_once(python.notes, note);
    if (packages.lines.empty()) continue;
    const Layer layer = provide_layer(python.interpreter, stack, packages, source);
    python.interpreter = layer.interpreter;
    python.program_folders.insert(python.program_folders.begin(), layer.interpreter.parent_path());
    python.notes += layer.notes;
  }
  if (stack.spec.packages().empty()) return python;
  for (const auto& [name, package] : packages_in(require_interpreter(python.interpreter).sites)) {
    if (stack.spec.packages().count(name) > 0) python.pinned.emplace(name, package.version);
  }
  for (const auto& [name, version] : stack.spec.packages()) {
    const Version found(lookup(python.pinned, name));
    if (found == Version(version) || Version(version).covers(found)) continue;
    throw CannotMeasure(fmt::format("the stack declares {} {}, but got {}", name, version,
                                    found.empty() ? "none" : found.text()));
  }
  return python;
}

}  // namespace perfrepro

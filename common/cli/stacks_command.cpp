#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "matrix/install/gpu_fit.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/python_environment.hpp"
#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "report/document.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"
#include "workloads/stack_build.hpp"

namespace perfrepro {
namespace {

struct StacksArguments {
  Strings operands;
  ProjectOptions project;
  DeviceOptions device;
  std::string json;
  bool force = false;

  void declare(OptionList& list) {
    list.operands("OPERANDS", operands,
                  "Nothing, `install STACK|TIER...`, or `remove STACK...|all`");
    project.declare(list);
    device.declare(list);
    declare_json(list, json);
    list.flag("--force", force, kForceHelp);
  }
};

std::string state_of(const StackSpec& spec, const StackResolver& resolver,
                     const Packages& installed) {
  if (spec.wants_gpu()) {
    if (const auto reason = why_stack_cannot_run(spec, resolver.gpu())) {
      return "skipped: " + *reason;
    }
  }
  if (!spec.lock.empty() || (spec.has_no_torch() && spec.folder.empty()))
    return "its packages are installed on first use";
  if (spec.origin != StackSpec::Origin::release) return "on disk";
  const bool is_here =
      any_of(installed, [&](const auto& package) { return is_package_of(spec, package); });
  return is_here ? "installed" : "not installed";
}

/// A table of the packages under this heading, or nothing. Each is also added to `listed`.
std::string list_packages(const std::string& heading, const Packages& packages, Json& listed) {
  Block table{"", {heading, ">size"}};
  for (const auto& package : packages) {
    const std::uintmax_t bytes = package_size(package);
    table.rows.push_back(
        {package.id(), format_mebibytes(static_cast<double>(bytes) / kBytesPerMebibyte)});
    listed.push_back(
        {{"name", package.id()}, {"bytes", bytes}, {"path", package_prefix(package).string()}});
  }
  return to_terminal({table});
}

int show_stacks(const Context& context, const StackResolver& resolver,
                const std::string& json_file) {
  const Packages installed = installed_packages();
  Json json = {{"format", kResultFormat},
               {"kind", "stacks"},
               {"stacks", Json::array()},
               {"installed", Json::array()},
               {"unfinished", Json::array()}};
  Block named{"", {"stack", "is", "tiers", "here"}};
  const auto current = locate_current_libtorch(context.installation);
  named.rows.push_back({kCurrentStack,
                        current ? "torch=" + current->version : "the matrix's default", "",
                        current ? current->root.string() : ""});
  for (const auto& stack : resolver.matrix().stacks()) {
    const std::string meaning = join_stack({stack.from, stack.keys});
    std::string state;
    try {
      state = state_of(resolver.matrix().parse(stack.name), resolver, installed);
    } catch (const BadInput& error) {
      state = error.what();
    }
    named.rows.push_back({stack.name, meaning, join(stack.tiers, ", "), state});
    json["stacks"].push_back({{"name", stack.name},
                              {"stack", meaning},
                              {"tiers", stack.tiers},
                              {"base", stack.base},
                              {"state", state}});
  }
  std::string tables = list_packages("installed", installed, json["installed"]);
  tables += list_packages("unfinished", unfinished_packages(), json["unfinished"]);
  if (!json_file.empty()) write_result_file(json_file, json);
  print(fmt::format("{}\n{}{} installed in {}\n", terminal_table(named), tables,
                    counted(installed.size(), "package"), cache_folder().string()));
  return 0;
}

int install_stacks(const StackResolver& resolver, const Strings& names) {
  const Strings stacks = resolver.matrix().expand(names);
  for (const auto& name : stacks) static_cast<void>(resolver.matrix().parse(name));
  std::vector<Verdict> verdicts;
  for (const auto& name : stacks) {
    const auto fault = fault_of([&] {
      const Stack stack = provide_stack(resolver, resolver.plan(name));
      if (!stack.spec.file.empty() || !stack.spec.python_keys().empty()) {
        for (const auto& note : provide_python(stack, {}).notes)
          print(fmt::format("{}: {}\n", name, note));
      }
      print(stack.libtorch.is_absent()
                ? name + " is ready, with no torch\n"
                : fmt::format("{} is ready: torch {} in {}\n", name, stack.libtorch.version,
                              stack.libtorch.root.string()));
    });
    verdicts.push_back(fault ? fault->verdict : Verdict::pass);
    if (!fault) continue;
    print(fmt::format("{} {}: {}\n", name,
                      fault->verdict == Verdict::error ? "failed" : "is skipped",
                      hanging(fault->reason)));
  }
  return exit_status(verdicts, /*strict=*/false);
}

Packages packages_named(const Matrix& matrix, const std::string& name, const Packages& installed) {
  Strings ids;
  for (const auto& package : installed) {
    if (package.id() == name) return {package};
    ids.push_back(package.id());
  }
  if (name == "all") return installed;
  Packages found;
  for (const auto& stack : matrix.expand({name})) {
    const StackSpec spec = matrix.parse(stack);
    found += filtered(installed, [&](const auto& package) { return is_package_of(spec, package); });
  }
  if (!found.empty()) return found;
  throw BadInput(fmt::format("perfrepro has installed nothing for '{}'; it has {}", name,
                             ids.empty() ? "no stacks" : join(ids, ", ")));
}

int remove_stacks(const Context& context, const Matrix& matrix, const Strings& names) {
  Packages on_disk = installed_packages();
  for (const auto& package : unfinished_packages()) on_disk.push_back(package);
  std::map<std::string, Package> doomed;
  for (const auto& name : names) {
    for (const auto& package : packages_named(matrix, name, on_disk))
      doomed[package.id()] = package;
  }
  for (const auto& [id, package] : doomed) {
    const auto libtorch =
        is_installed(package) ? locate_libtorch(package_prefix(package)) : std::nullopt;
    if (libtorch) fs::remove_all(build_folder(context.installation, *libtorch));
    remove_package(package);
    progress("removed " + id);
  }
  if (contains(names, "all")) {
    fs::remove_all(python_layers_folder(std::nullopt));
    fs::remove_all(bytecode_folder());
    fs::remove_all(checkouts_folder());
  }
  remove_leftovers();
  print(fmt::format("removed {}\n", counted(doomed.size(), "package")));
  return 0;
}

int stacks_command(const CommandLine& typed, const StacksArguments& arguments) {
  const Context context(typed, arguments.project, arguments.device);
  const Strings& operands = arguments.operands;
  StackResolver resolver = context.resolver({}, {});
  if (arguments.force) resolver.ignore_gpu();
  if (operands.empty() || operands == Strings{"list"})
    return show_stacks(context, resolver, arguments.json);
  const Strings actions = {"install", "remove"};
  if (!contains(actions, operands[0])) throw BadInput(unknown_name("action", operands[0], actions));
  const Strings names(operands.begin() + 1, operands.end());
  if (names.empty()) throw BadInput(fmt::format("stacks {} needs a STACK", operands[0]));
  return operands[0] == "install" ? install_stacks(resolver, names)
                                  : remove_stacks(context, resolver.matrix(), names);
}

}  // namespace

Subcommand stacks_subcommand() {
  return subcommand("stacks", "Show, install or remove stacks", stacks_command);
}

}  // namespace perfrepro

#include "cli/option_groups.hpp"

namespace perfrepro {

void ProjectOptions::declare(OptionList& list) {
  list.text("--project", "DIR", folder, "The build folder of a project with repros of its own");
  list.text("--matrix", "FILE", matrix, "Named stacks, in place of matrix/stacks.json");
}

void DeviceOptions::declare(OptionList& list) {
  list.text("--device", "cpu|cuda[:N]", name, "Default: the GPU if one works");
  list.flag("--keep-writes", keeps_writes, "Let a command or a Python file write your real files");
}

void DeviceOptions::declare_with_threads(OptionList& list) {
  declare(list);
  list.count("--threads", threads, "LibTorch's CPU threads");
}

void PackageOptions::declare(OptionList& list) {
  list.texts("--with", "PACKAGE", with, "Add a package that a Python file or a command needs");
  list.texts("-r,--requirements", "FILE", requirements, "Add those of a requirements file");
}

void SelectionOptions::declare(OptionList& list, const char* workloads_help) {
  list.operands("WORKLOAD", workloads, workloads_help);
  list.text("--stack", "STACK", stack, "Default: current");
  list.texts("-L,--label", "LABEL", labels, "Add the repros with this label");
}

void CommandOptions::declare(OptionList& list) {
  list.command(spec.words);
  list.text("--name", "NAME", name, "For a command: its name, in place of its script's");
  list.text("--steps", "KIND", spec.steps,
            "For a command: what marks a step; auto, optimizer, module, or none to time it whole");
  list.texts("--figure", "REGEX", spec.figures,
             "For a command: measure a number that it prints; several are each NAME=REGEX");
  list.flag("--higher-is-better", spec.higher_is_better, "A figure with no unit is a rate");
  list.flag("--lower-is-better", spec.lower_is_better, "A figure with no unit is a time");
  list.text("--serve", "COMMAND", spec.serve,
            "Start this server for each run of the command, with {port} for a free port");
  list.text("--ready", "URL", spec.ready, "The server is ready once this answers");
}

void MeasuringOptions::declare(OptionList& list, const char* tolerance_help) {
  project.declare(list);
  device.declare_with_threads(list);
  packages.declare(list);
  declare_json(list, json);
  list.number("--budget", "SECONDS", budget,
              "The most time for measuring each workload (default 300)");
  list.count("--calls", calls, "Time at least this many calls in each process");
  list.count("--workers", workers, "Keep at most this many processes alive at once");
  list.number("--tolerance", "PERCENT", tolerance_percent, tolerance_help);
  list.text("--metric", "NAME", metric, "wall, device, first_call or memory");
  list.text("--thresholds", "DIR", thresholds, "The folder of stored thresholds");
  list.number("--timeout", "SECONDS", timeout, "When a case counts as hung (default 300)");
  list.flag("--strict", strict,
            "Miss fewer slowdowns, and also fail if a case has no verdict, or if nothing ran");
  list.flag("-v,--verbose", is_verbose, "Also print both stacks, every remark and all next steps");
  list.flag("--no-history", no_history, "Do not keep the result in the local history");
}

void ArchiveOptions::declare(OptionList& list) {
  list.operands("RESULT", places, "Result files, or folders of them (default: the local history)");
  project.declare(list);
  list.text("--metric", "NAME", metric, "The figure to follow over time (default wall)");
  list.text("--thresholds", "DIR", thresholds, "The folder that holds history/accepted.json");
  list.number("--tolerance", "PERCENT", tolerance_percent,
              "The smallest change over time that matters (default 3 on a GPU, 5 on a CPU)");
}

void declare_json(OptionList& list, std::string& file) {
  list.output("--json", file, "Write the result as JSON", /*is_required=*/false);
}

}  // namespace perfrepro

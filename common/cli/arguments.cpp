#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <cmath>

#include "model/verdict.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

constexpr const char* kFooter =
    "A WORKLOAD is a repro, a repro's folder, a Python file or a replay file, with or without "
    "/case.\n"
    "A STACK is `current`, a name from `perfrepro stacks`, the path of a LibTorch or of a Python\n"
    "environment, or torch=2.3.0; any may go on with ,key=value as in current,cudnn.tf32=off.\n"
    "Exit status: 1 slower, regressed or wrong; 2 bad input; 3 could not measure; 77 all skipped.";

constexpr const char* kDefaultWorkloads = "Default: every repro but those labelled slow";

std::string require_positive(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end == '\0' && value > 0 && std::isfinite(value)
             ? ""
             : "'" + text + "' is not a number above zero";
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", PERFREPRO_VERSION);
    app_.footer(kFooter);
    add_measuring_commands();
    add_other_commands();
  }

  std::variant<Arguments, int> parse(int argc, char** argv) {
    arguments_.program = argv[0];
    arguments_.all.assign(argv + 1, argv + argc);
    if (argc == 1) {
      std::cerr << app_.help();
      return kExitBadInput;
    }
    require_known_words();
    try {
      app_.require_subcommand(1)->parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kExitBadInput;
    }
    arguments_.command = app_.get_subcommands().at(0)->get_name();
    return arguments_;
  }

 private:
  /// CLI11 would refuse these too, but without the nearest valid word.
  void require_known_words() {
    Strings commands;
    for (const auto* known : app_.get_subcommands({})) commands.push_back(known->get_name());
    const std::string& name = arguments_.all.front();
    if (contains(Strings{"-h", "--help", "--version"}, name)) return;
    if (starts_with(name, "-"))
      throw BadInput("options go after the command; see `perfrepro --help`");
    if (!contains(commands, name)) throw BadInput(unknown_name("command", name, commands));
    Strings options;
    for (const auto* option : app_.get_subcommand(name)->get_options()) {
      for (const auto& word : option->get_lnames()) options.push_back("--" + word);
    }
    for (const auto& argument : arguments_.all) {
      const std::string word = argument.substr(0, argument.find('='));
      if (argument == "--") break;
      if (starts_with(word, "--") && !includes(word, " ") && !contains(options, word)) {
        throw BadInput(unknown_name("option of " + name, word, options));
      }
    }
  }

  CLI::App& command(const char* name, const char* description, const char* operands,
                    const char* meaning) {
    CLI::App& added = *app_.add_subcommand(name, description);
    added.add_option(operands, arguments_.operands, meaning);
    text(added, "--project", "DIR", arguments_.project,
         "The build folder of a project with repros of its own");
    text(added, "--matrix", "FILE", arguments_.matrix,
         "Named stacks, in place of matrix/stacks.json");
    return added;
  }

  static void text(CLI::App& owner, const char* name, const char* kind, std::string& value,
                   const char* help) {
    owner.add_option(name, value, help)->type_name(kind);
  }

  static void number(CLI::App& owner, const char* name, const char* kind,
                     std::optional<double>& value, const char* help) {
    owner
        .add_option_function<double>(
            name, [&value](double given) { value = given; }, help)
        ->type_name(kind)
        ->check(require_positive);
  }

  static void count(CLI::App& owner, const char* name, int& value, const char* help) {
    owner.add_option(name, value, help)->type_name("N")->check(require_positive);
  }

  static void texts(CLI::App& owner, const char* name, const char* kind, Strings& values,
                    const char* help) {
    owner.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
  }

  void add_python(CLI::App& owner) {
    texts(owner, "--with", "PACKAGE", arguments_.with, "Add a package that a Python file needs");
    texts(owner, "-r,--requirements", "FILE", arguments_.requirements,
          "Add those of a requirements file");
  }

  void add_output(CLI::App& owner, const char* help) {
    owner.add_option("-o,--output", arguments_.output, help)->type_name("FILE")->required();
  }

  void add_json(CLI::App& owner) {
    text(owner, "--json", "FILE", arguments_.json, "Write the result as JSON");
  }

  void add_device(CLI::App& owner) {
    text(owner, "--device", "cpu|cuda[:N]", arguments_.device, "Default: the GPU if one works");
  }

  void add_selection(CLI::App& owner) {
    text(owner, "--stack", "STACK", arguments_.stack, "Default: current");
    texts(owner, "-L,--label", "LABEL", arguments_.labels, "Add the repros with this label");
  }

  CLI::App& measuring(CLI::App& owner, const char* tolerance_help) {
    add_device(owner);
    count(owner, "--threads", arguments_.threads, "LibTorch's CPU threads");
    add_python(owner);
    add_json(owner);
    number(owner, "--budget", "SECONDS", arguments_.budget,
           "Time for measuring each workload (default 120)");
    number(owner, "--tolerance", "PERCENT", arguments_.tolerance_percent, tolerance_help);
    text(owner, "--metric", "NAME", arguments_.metric, "wall, device, first_call or memory");
    text(owner, "--thresholds", "DIR", arguments_.thresholds, "The folder of stored thresholds");
    number(owner, "--timeout", "SECONDS", arguments_.timeout,
           "When a case counts as hung (default 300)");
    owner.add_flag("--strict", arguments_.strict, "Fail on inconclusive and unchecked too");
    owner.add_flag("--no-history", arguments_.no_history,
                   "Do not keep the result in the local history");
    return owner;
  }

  void add_measuring_commands() {
    constexpr const char* kChange = "The change that matters (default 3 on a GPU, 10 on a CPU)";
    auto& run = measuring(
        command("run", "Measure, and judge against the thresholds", "WORKLOAD", kDefaultWorkloads),
        "Allow this much over the recorded figures, in place of the stored limits");
    add_selection(run);
    count(run, "--processes", arguments_.processes, "Measure in at least this many (default 3)");

    auto& record =
        measuring(command("record", "Measure, and store thresholds", "WORKLOAD", kDefaultWorkloads),
                  "The margin of the new limits");
    add_selection(record);
    count(record, "--processes", arguments_.processes, "Measure in this many (default 5)");
    text(record, "--from", "RESULT", arguments_.from, "Take figures that were already measured");
    text(record, "--reason", "TEXT", arguments_.reason, "Why a slowdown is accepted; it is kept");
    record.add_flag("--local", arguments_.local,
                    "Replace the local baseline, outside the thresholds folder");
    text(record, "--relative-to", "CASE", arguments_.relative_to,
         "Store a portable ratio to this case");
    number(record, "--fixed-below", "FIGURE", arguments_.fixed_below,
           "Mark a known slowdown that is fixed under this ratio, ms or MiB");
    record.add_flag("--exception", arguments_.exception,
                    "Store a known slowdown of this stack alone");

    measuring(command("compare", "Is CANDIDATE slower than BASE, and by how much", "OPERANDS",
                      "WORKLOAD BASE CANDIDATE, or two saved results"),
              kChange);
    measuring(command("bisect", "Find the release that brought BAD's slowdown", "OPERANDS",
                      "WORKLOAD GOOD BAD"),
              kChange)
        .add_flag("--restart", arguments_.restart, "Forget the points of an interrupted search");

    auto& explain =
        measuring(command("explain", "Find the op and the kernel, and the settings that cure it",
                          "OPERANDS", "WORKLOAD, then nothing, a STACK, or BASE CANDIDATE"),
                  kChange);
    text(explain, "--stack", "STACK", arguments_.stack, "The one stack, if none follows WORKLOAD");
    text(explain, "-o,--output", "FILE", arguments_.output,
         "Also write a bug report, as .md or .html");
    text(explain, "--snippet", "FILE", arguments_.snippet,
         "Where the snippet goes (default: the cache)");
  }

  void add_other_commands() {
    auto& list = command("list", "Show the repros and their cases, which builds them", "WORKLOAD",
                         "Default: every repro");
    add_selection(list);
    add_device(list);
    add_json(list);
    add_python(list);

    auto& import = command(
        "import", "Make a replay file, which holds a model's ops and no data", "TRACE|FILE.py",
        "A profiler trace with shapes (.json or .json.gz), or a Python workload");
    add_output(import, "The replay file, a .json");
    texts(import, "--only", "OP", arguments_.only, "Keep just this op; * stands for any letters");
    add_json(import);
    text(import, "--stack", "STACK", arguments_.stack, "Runs a Python file (default: current)");
    add_device(import);
    count(import, "--threads", arguments_.threads, "LibTorch's CPU threads");
    add_python(import);

    constexpr const char* kForce = "Also for a CUDA stack that cannot run on this machine";
    auto& stacks = command("stacks", "Show, install or remove stacks", "OPERANDS",
                           "Nothing, `install STACK|TIER...`, or `remove STACK...|all`");
    add_device(stacks);
    add_json(stacks);
    stacks.add_flag("--force", arguments_.force, kForce);

    auto& build = command("build", "Build repros for a stack, and print their programs", "WORKLOAD",
                          kDefaultWorkloads);
    add_selection(build);
    add_device(build);
    add_python(build);
    build.add_flag("--force", arguments_.force, kForce);
    text(build, "--link-into", "DIR", arguments_.link_into, "Put a link to each program here");

    auto& report = command("report", "Write results as one HTML or Markdown file", "RESULT",
                           "Result files, or folders of them (default: the local history)");
    add_output(report, "A .html or a .md file");
    text(report, "--metric", "NAME", arguments_.metric,
         "The figure to follow over time (default wall)");

    command("new", "Start a repro of your own", "NAME", "The repro's name");
  }

  CLI::App app_{"perfrepro: is PyTorch slower, since which release, in which op, and what cures it",
                "perfrepro"};
  Arguments arguments_;
};

}  // namespace

std::variant<Arguments, int> parse_arguments(int argc, char** argv) {
  return Parser().parse(argc, argv);
}

}  // namespace perfrepro

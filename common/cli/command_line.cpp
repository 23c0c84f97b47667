#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "cli/bound_words.hpp"
#include "cli/output.hpp"
#include "model/verdict.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/program_output.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

constexpr const char* kFooter =
    "A WORKLOAD is a repro, a repro's folder, a Python file or a replay file, with or without "
    "/case.\n"
    "A command can take its place, at the end: -- python train.py\n"
    "A STACK is `current`, a name from `perfrepro stacks`, the path of a LibTorch or of a Python\n"
    "environment, a freeze file, torch=2.3.0, pkg.numpy=1.26.4 or git=main; any may go on with\n"
    ",key=value as in current,cudnn.tf32=off.\n"
    "Exit status: 1 slower, regressed or wrong; 2 bad input; 3 could not measure; 77 all skipped.";

std::string require_positive(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end == '\0' && value > 0 && std::isfinite(value)
             ? ""
             : "'" + text + "' is not a number above zero";
}

class ParserOptions final : public OptionList {
 public:
  ParserOptions(CLI::App& command, BoundWords& words) : command_(command), words_(words) {}

  void command(Strings& words) override { words_.command = &words; }

  void operands(const char* kind, Strings& values, const char* help) override {
    command_.add_option(kind, values, help);
    words_.operands = &values;
  }

  void flag(const char* name, bool& value, const char* help) override {
    command_.add_flag(name, value, help);
  }

  void text(const char* name, const char* kind, std::string& value, const char* help) override {
    command_.add_option(name, value, help)->type_name(kind);
    if (std::string_view(kind) == "STACK") words_.stack = &value;
    if (contains(Strings{"FILE", "STACK"}, kind)) words_.inputs.push_back(&value);
  }

  void output(const char* name, std::string& file, const char* help, bool is_required) override {
    command_.add_option(name, file, help)->type_name("FILE")->required(is_required);
    words_.outputs.push_back(&file);
  }

  void texts(const char* name, const char* kind, Strings& values, const char* help) override {
    command_.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
    if (std::string_view(kind) == "FILE") words_.input_lists.push_back(&values);
  }

  void number(const char* name, const char* kind, std::optional<double>& value,
              const char* help) override {
    const auto store = [&value](double given) { value = given; };
    command_.add_option_function<double>(name, store, help)
        ->type_name(kind)
        ->check(require_positive);
  }

  void count(const char* name, int& value, const char* help) override {
    command_.add_option(name, value, help)->type_name("N")->check(require_positive);
  }

 private:
  CLI::App& command_;
  BoundWords& words_;
};

/// CLI11 would refuse these too, but without the nearest valid word.
void require_known_words(CLI::App& app, const Strings& arguments) {
  Strings commands;
  for (const auto* known : app.get_subcommands({})) commands.push_back(known->get_name());
  const std::string& name = arguments.front();
  if (contains(Strings{"-h", "--help", "--version"}, name)) return;
  if (starts_with(name, "-"))
    throw BadInput("options go after the command; see `perfrepro --help`");
  if (!contains(commands, name)) throw BadInput(unknown_name("command", name, commands));
  Strings options;
  for (const auto* option : app.get_subcommand(name)->get_options()) {
    for (const auto& word : option->get_lnames()) options.push_back("--" + word);
  }
  for (const auto& argument : arguments) {
    const std::string word = argument.substr(0, argument.find('='));
    if (argument == "--") break;
    if (starts_with(word, "--") && !includes(word, " ") && !contains(options, word)) {
      throw BadInput(unknown_name("option of " + name, word, options));
    }
  }
}

}  // namespace

int parse_and_run(const std::vector<Subcommand>& commands, int argc, char** argv) {
  CLI::App app("perfrepro: is PyTorch slower, since which release, in which op, and what cures it",
               "perfrepro");
  app.set_version_flag("--version", PERFREPRO_VERSION);
  app.footer(kFooter);
  int parsed = argc;
  std::map<std::string, BoundWords> bound;
  std::string share = environment_variable("PERFREPRO_SHARE");
  bool has_shared_log = false;
  for (const auto& command : commands) {
    BoundWords& words = bound[command.name];
    ParserOptions options(*app.add_subcommand(command.name, command.description), words);
    command.declare(options);
    options.text("--share", "LIST", share,
                 "Also put these into shared files: output, arguments, env.NAME");
    options.flag("--shared-log", has_shared_log, "Print only what a shared file may hold");
    if (words.command == nullptr || argc < 2 || std::string(argv[1]) != command.name) continue;
    parsed = static_cast<int>(std::find(argv, argv + argc, std::string("--")) - argv);
    words.command->assign(argv + std::min(argc, parsed + 1), argv + argc);
    if (parsed + 1 == argc)
      throw BadInput("`--` needs a command after it, such as python train.py");
  }
  if (argc == 1) {
    std::cerr << app.help();
    return kExitBadInput;
  }
  CommandLine typed{argv[0], Strings(argv + 1, argv + argc)};
  require_known_words(app, typed.arguments);
  try {
    app.require_subcommand(1)->parse(parsed, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream answer;
    if (app.exit(error, answer, answer) != 0) throw BadInput(trim(answer.str()));
    print(answer.str());
    return 0;
  }
  const auto chosen =
      find_if(commands, [&](const auto& command) { return app.got_subcommand(command.name); });
  ask_to_share(share);
  if (has_shared_log) share_printed_text();
  recall_withheld_values("");
  const BoundWords& words = bound.at(chosen->name);
  words.require_separate_outputs();
  words.withhold_values(typed.arguments);
  return chosen->run(typed);
}

}  // namespace perfrepro

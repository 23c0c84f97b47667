#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "cli/output.hpp"
#include "model/verdict.hpp"
#include "support/errors.hpp"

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
  explicit ParserOptions(CLI::App& command) : command_(command) {}

  void command(Strings& words) override { command_words_ = &words; }
  [[nodiscard]] Strings* command_words() const { return command_words_; }

  void operands(const char* kind, Strings& values, const char* help) override {
    command_.add_option(kind, values, help);
  }

  void flag(const char* name, bool& value, const char* help) override {
    command_.add_flag(name, value, help);
  }

  void text(const char* name, const char* kind, std::string& value, const char* help) override {
    command_.add_option(name, value, help)->type_name(kind);
  }

  void required_text(const char* name, const char* kind, std::string& value,
                     const char* help) override {
    command_.add_option(name, value, help)->type_name(kind)->required();
  }

  void texts(const char* name, const char* kind, Strings& values, const char* help) override {
    command_.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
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
  Strings* command_words_ = nullptr;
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
  for (const auto& command : commands) {
    ParserOptions options(*app.add_subcommand(command.name, command.description));
    command.declare(options);
    if (options.command_words() == nullptr || argc < 2 || std::string(argv[1]) != command.name)
      continue;
    parsed = static_cast<int>(std::find(argv, argv + argc, std::string("--")) - argv);
    options.command_words()->assign(argv + std::min(argc, parsed + 1), argv + argc);
    if (parsed + 1 == argc)
      throw BadInput("`--` needs a command after it, such as python train.py");
  }
  if (argc == 1) {
    std::cerr << app.help();
    return kExitBadInput;
  }
  const CommandLine typed{argv[0], Strings(argv + 1, argv + argc)};
  require_known_words(app, typed.arguments);
  try {
    app.require_subcommand(1)->parse(parsed, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream answer;
    if (app.exit(error, answer, answer) != 0) throw BadInput(trim(answer.str()));
    print(answer.str());
    return 0;
  }
  const auto chosen = std::find_if(commands.begin(), commands.end(), [&](const auto& command) {
    return app.got_subcommand(command.name);
  });
  return chosen->run(typed);
}

}  // namespace perfrepro

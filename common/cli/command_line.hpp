#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

/// How a command declares its options. CLI11 is slow to compile, so one source file includes it.
namespace perfrepro {

/// The command line as it was typed.
struct CommandLine {
  std::string program;
  Strings arguments;
};

/// Binds options to variables. `kind` is the word that stands for the value in the help.
class OptionList {
 public:
  virtual ~OptionList() = default;

  virtual void operands(const char* kind, Strings& values, const char* help) = 0;
  /// The words after `--`.
  virtual void command(Strings& words) = 0;
  virtual void flag(const char* name, bool& value, const char* help) = 0;
  virtual void text(const char* name, const char* kind, std::string& value, const char* help) = 0;
  /// A file to write, which must be none that the command line names besides.
  virtual void output(const char* name, std::string& file, const char* help, bool is_required) = 0;
  /// An option that may be repeated.
  virtual void texts(const char* name, const char* kind, Strings& values, const char* help) = 0;
  /// Numbers and counts must be above zero.
  virtual void number(const char* name, const char* kind, std::optional<double>& value,
                      const char* help) = 0;
  virtual void count(const char* name, int& value, const char* help) = 0;
};

struct Subcommand {
  const char* name;
  const char* description;
  std::function<void(OptionList&)> declare;
  /// Returns the exit status.
  std::function<int(const CommandLine&)> run;
};

/// `Options` holds the command's own options, and binds them in its member `declare`.
template <class Options>
Subcommand subcommand(const char* name, const char* description,
                      int (*run)(const CommandLine&, const Options&)) {
  const auto options = std::make_shared<Options>();
  return {name, description, [options](OptionList& list) { options->declare(list); },
          [options, run](const CommandLine& typed) { return run(typed, *options); }};
}

/// Runs the chosen command, or prints the help, the version or a complaint. Returns the exit
/// status.
int parse_and_run(const std::vector<Subcommand>& commands, int argc, char** argv);

}  // namespace perfrepro

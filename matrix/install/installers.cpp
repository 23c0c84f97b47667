#include "matrix/install/installers.hpp"

#include <fmt/format.h>

#include "matrix/install/conda.hpp"
#include "matrix/probe.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/progress.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

const Interpreter& host_python() {
  static const Interpreter python = probe_interpreter("python3").value_or(Interpreter{});
  return python;
}

StringMap uv_folders() {
  return {{"UV_CACHE_DIR", cache_folder() / "uv"},
          {"UV_PYTHON_INSTALL_DIR", cache_folder() / "uv-python"}};
}

fs::path provide_uv() {
  // It brought the last of the options that are used.
  const Version oldest("0.7");
  if (const auto own = find_program("uv")) {
    const Strings words = split(run_command({{*own, "--version"}}).output, ' ');
    if (words.size() > 1 && !(Version(words[1]) < oldest)) return fs::absolute(*own);
  }
  const fs::path folder = fs::weakly_canonical(cache_folder() / "stacks") / ".uv";
  const FileLock lock(folder.string() + ".lock", "installing uv");
  if (fs::exists(folder)) return folder / "bin" / "uv";
  progress("installing uv into " + folder.string());
  const fs::path unfinished = folder.string() + ".new";
  const Completed completed =
      run_command(pip_command({"install", "--upgrade", "--only-binary=:all:", "--target",
                               unfinished, "uv>=" + oldest.text()}));
  if (!completed.status.ok()) {
    throw CannotMeasure("installing packages needs uv " + oldest.text() +
                        " or later on PATH, and pip could not fetch it:\n" +
                        completed.last_words(3));
  }
  fs::rename(unfinished, folder);
  return folder / "bin" / "uv";
}

}  // namespace

Command pip_command(const Strings& arguments) {
  if (!has_installer(PackageSource::pip))
    throw CannotMeasure("source=pip needs pip or uv; on Debian and Ubuntu install python3-pip");
  Command command{
      host_python().has_pip ? Strings{"python3", "-m", "pip"} : Strings{"uv", "tool", "run", "pip"},
      uv_folders()};
  command.environment.insert({{"PIP_NO_CACHE_DIR", "1"},
                              {"PIP_USER", "0"},
                              {"PIP_REQUIRE_VIRTUALENV", "0"},
                              {"PIP_NO_INPUT", "1"},
                              {"PIP_QUIET", "0"},
                              {"PIP_DISABLE_PIP_VERSION_CHECK", "1"}});
  command.arguments += arguments;
  return command;
}

const fs::path& uv_program() {
  static const fs::path program = provide_uv();
  return program;
}

StringMap pip_options_in(const std::string& configuration) {
  StringMap options;
  for (const std::string section : {"global.", "install.", ":env:."}) {
    for (const auto& line : split(configuration, '\n')) {
      const std::size_t sign = line.find('=');
      if (!starts_with(line, section) || sign == std::string::npos || line.size() < sign + 3)
        continue;
      // The value is as Python's repr writes it.
      options[line.substr(section.size(), sign - section.size())] =
          trim(replace_all(line.substr(sign + 2, line.size() - sign - 3), "\\n", " "));
    }
  }
  return options;
}

StringMap uv_variables_for(const StringMap& options) {
  // pip takes the best version of all its indexes.
  StringMap variables = {{"UV_INDEX_STRATEGY", "unsafe-best-match"}};
  for (const auto& [variable, option] :
       std::vector<std::pair<const char*, const char*>>{{"UV_DEFAULT_INDEX", "index-url"},
                                                        {"UV_INDEX", "extra-index-url"},
                                                        {"UV_INSECURE_HOST", "trusted-host"},
                                                        {"UV_CONSTRAINT", "constraint"},
                                                        {"SSL_CERT_FILE", "cert"},
                                                        {"SSL_CLIENT_CERT", "client-cert"},
                                                        {"HTTPS_PROXY", "proxy"},
                                                        {"HTTP_PROXY", "proxy"}}) {
    if (!lookup(options, option).empty()) variables[variable] = options.at(option);
  }
  for (const char* option : {"default-timeout", "timeout"}) {
    if (const int seconds = Version(lookup(options, option)).part(0); seconds > 0)
      variables["UV_HTTP_TIMEOUT"] = std::to_string(seconds);
  }
  // uv refuses a folder that does not exist, where pip passes over it.
  Strings links;
  for (const auto& link : split_words(lookup(options, "find-links"))) {
    std::error_code absent;
    if (includes(link, "://")) links.push_back(link);
    if (fs::exists(link, absent)) links.push_back(fs::absolute(link));
  }
  if (!links.empty()) variables["UV_FIND_LINKS"] = join(links, ",");
  return variables;
}

Command uv_pip_command(const Strings& arguments, const std::string& index, bool is_extra) {
  static const StringMap options =
      pip_options_in(run_command(pip_command({"config", "list"})).output);
  // Outside the user's project, whose overrides and sources are not a stack's.
  fs::create_directories(cache_folder());
  Command command{{uv_program(), "pip"}, uv_folders(), cache_folder()};
  command.arguments += arguments;
  command.arguments += {"--color", "never"};
  // Addresses may hold passwords, so they are in no argument.
  StringMap& variables = command.environment;
  for (const auto& [name, value] : uv_variables_for(options)) {
    const std::string own = environment_variable(name.c_str());
    variables[name] = own.empty() ? value : own;
  }
  if (contains(split("1 true yes on", ' '), lower_case(lookup(options, "no-index"))))
    command.arguments.emplace_back("--no-index");
  const auto add = [&](const char* name, const std::string& value, const char* separator) {
    std::string& values = variables.try_emplace(name, environment_variable(name)).first->second;
    values += (values.empty() ? "" : separator) + value;
  };
  if (!wheels_in(index).empty()) {
    add("UV_FIND_LINKS", fs::absolute(index), ",");
  } else if (!index.empty() && is_extra) {
    add("UV_INDEX", index, " ");
  } else if (!index.empty()) {
    variables["UV_DEFAULT_INDEX"] = index;
  }
  return command;
}

void clean_uv_cache() {
  if (fs::exists(cache_folder() / "uv"))
    run_command({{uv_program(), "cache", "clean"}, uv_folders()});
}

Strings wheels_in(const std::string& index) {
  Strings wheels;
  if (std::error_code absent; !fs::is_directory(index, absent)) return wheels;
  for (const auto& file : folder_entries(index)) {
    if (file.extension() == ".whl") wheels.push_back(file.filename());
  }
  return wheels;
}

bool has_installer(PackageSource source) {
  return source == PackageSource::conda ? has_micromamba()
                                        : host_python().has_pip || find_program("uv").has_value();
}

const std::string& host_python_version() { return host_python().version; }

void require_success(const Completed& completed, const std::string& what) {
  if (completed.status.ok()) return;
  throw CannotMeasure(
      fmt::format("{} ({}):\n{}", what, completed.status.text(), completed.last_words(15)));
}

}  // namespace perfrepro

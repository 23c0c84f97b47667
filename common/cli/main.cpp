#include <functional>

#include "cli/commands.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

int dispatch(int argc, char** argv) {
  static const std::map<std::string, int (*)(const Context&)> commands = {
      {"list", list_command},       {"run", run_command_line},   {"record", record_command},
      {"compare", compare_command}, {"bisect", bisect_command},  {"stacks", stacks_command},
      {"build", build_command},     {"new", new_command},        {"report", report_command},
      {"import", import_command},   {"explain", explain_command}};
  auto parsed = parse_arguments(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  const Context context(std::get<Arguments>(std::move(parsed)));
  return commands.at(context.arguments.command)(context);
}

int fail_with(int status, const std::exception& error) {
  progress(std::string("perfrepro: ") + error.what());
  return status;
}

}  // namespace
}  // namespace perfrepro

int main(int argc, char** argv) {
  using namespace perfrepro;
  catch_interrupts();
  try {
    return dispatch(argc, argv);
  } catch (const BadInput& error) {
    return fail_with(kExitBadInput, error);
  } catch (const CannotRunHere& error) {
    return fail_with(kExitSkipped, error);
  } catch (const Interrupted& error) {
    return fail_with(kExitInterrupted, error);
  } catch (const std::exception& error) {
    return fail_with(kExitCannotMeasure, error);
  }
}

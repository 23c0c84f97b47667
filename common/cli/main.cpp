#include <exception>

#include "cli/commands.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

int dispatch(int argc, char** argv) {
  return final_status(parse_and_run(
      {run_subcommand(), record_subcommand(), compare_subcommand(), bisect_subcommand(),
       explain_subcommand(), reduce_subcommand(), sweep_subcommand(), list_subcommand(),
       import_subcommand(), stacks_subcommand(), build_subcommand(), history_subcommand(),
       report_subcommand(), new_subcommand()},
      argc, argv));
}

int fail_with(int status, const std::exception& error) {
  print_failure(error.what());
  return status;
}

}  // namespace
}  // namespace perfrepro

int main(int argc, char** argv) {
  using namespace perfrepro;
  catch_interrupts();
  survive_closed_pipes();
  const DashboardOutput dashboard(argv[0]);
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

#include <iostream>

#include "harness/driver/bench.hpp"
#include "harness/driver/standalone.hpp"
#include "harness/driver/worker.hpp"
#include "model/protocol.hpp"
#include "model/verdict.hpp"
#include "support/errors.hpp"
#include "support/program_output.hpp"

namespace perfrepro::detail {

int drive(int argc, char** argv, Backend& backend) {
  if (argc == 2 && std::string(argv[1]) == protocol::kWorkerFlag) serve(backend);
  const auto fail = [&](const std::exception& error, int status) {
    std::cerr << backend.repro_name() << ": " << without_marks(describe_failure(error)) << '\n';
    return status;
  };
  try {
    return run_standalone(argc, argv, backend);
  } catch (const BadInput& error) {
    return fail(error, kExitBadInput);
  } catch (const Skipped& error) {
    return fail(error, kExitSkipped);
  } catch (const std::exception& error) {
    return fail(error, kExitCannotMeasure);
  }
}

}  // namespace perfrepro::detail

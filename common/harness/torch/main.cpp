#include "torch_backend.hpp"

int main(int argc, char** argv) {
  return perfrepro::detail::run_repro(argc, argv, PERFREPRO_REPRO_NAME);
}

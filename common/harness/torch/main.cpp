// Declared here so that this file, which each repro compiles anew, includes no LibTorch.
namespace perfrepro::detail {
int run_repro(int argc, char** argv, const char* repro_name);  // NOLINT(*-redundant-declaration)
}

int main(int argc, char** argv) {
  return perfrepro::detail::run_repro(argc, argv, PERFREPRO_REPRO_NAME);
}

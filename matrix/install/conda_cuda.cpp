#include "matrix/install/conda_cuda.hpp"

#include "support/text.hpp"
#include "support/version.hpp"

namespace perfrepro {

std::string conda_cuda_pin(const std::string& cuda) {
  // CUDA 12 split the one package into many, which all follow cuda-version.
  return (Version(cuda).part(0) < 12 ? "cudatoolkit=" : "cuda-version=") + cuda;
}

std::string conda_cuda_in(const fs::path& prefix) {
  for (const std::string_view start : {"cudatoolkit-", "cuda-version-"}) {
    for (const auto& record : folder_entries(prefix / "conda-meta")) {
      const std::string name = record.filename();
      if (!starts_with(name, start)) continue;
      const Version version(name.substr(start.size()));
      if (!version.empty()) return version.first_parts(2).text();
    }
  }
  return {};
}

}  // namespace perfrepro

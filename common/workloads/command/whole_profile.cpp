#include "workloads/command/whole_profile.hpp"

#include <csignal>
#include <thread>

#include "model/protocol.hpp"
#include "support/clock.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {

WholeProfile::WholeProfile(fs::path folder) : folder_(std::move(folder)) {
  write_file_atomically(folder_ / "on", "");
}

void WholeProfile::finish() {
  constexpr double kSecondsToWrite = 10;
  fs::remove(folder_ / "on");
  for (const auto& file : folder_entries(folder_)) {
    const int process = std::atoi(file.stem().c_str());
    if (file.extension() != ".busy" || process <= 1) continue;
    for (const Stopwatch waited;
         fs::exists(file) && waited.seconds() < kSecondsToWrite && kill(process, SIGURG) == 0;) {
      throw_if_interrupted();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    fs::remove(file);
  }
  write_file_atomically(folder_ / protocol::kPythonDetails,
                        R"({"calls": 1, "is_whole_run": true})");
}

}  // namespace perfrepro

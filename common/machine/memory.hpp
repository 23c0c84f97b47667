#pragma once

#include <optional>

#include "machine/device.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// How many processes the kernel has killed for lack of memory since it started.
long out_of_memory_kills();

/// The rise of resident memory from construction to its highest point since.
class ResidentPeak {
 public:
  ResidentPeak();
  /// Nothing if the kernel cannot reset its high-water mark.
  [[nodiscard]] std::optional<double> mebibytes() const;

 private:
  std::optional<double> start_kib_;
};

/// What can still be taken without swapping, within the limits of this process's control groups.
/// `root` is where proc/ and sys/ are.
double available_memory_bytes(const fs::path& root = "/");

/// Whether a second process like this one, at its peak so far, would fit beside it with ease.
bool leaves_room_for_another(Device device);

}  // namespace perfrepro

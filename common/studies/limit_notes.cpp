#include "studies/limit_notes.hpp"

#include <fmt/format.h>

namespace perfrepro {

std::string note_on(const UnappliedLimits& limits, const std::string& workload,
                    const Environment& loaded) {
  const std::string file = limits.file.string();
  switch (limits.why) {
    case UnappliedLimits::Why::misnamed_file:
      return fmt::format(
          "the limits of {} in {} were not applied, because a thresholds file is named after its "
          "hardware: for this machine, rename it to {}",
          workload, file, hardware_file_name(loaded));
    case UnappliedLimits::Why::other_hardware:
      return fmt::format(
          "the limits of {} in {} were not applied, because this hardware is {} (`perfrepro "
          "record` stores limits for it, and `record --roofline` for any)",
          workload, file, loaded.fact(Fact::hardware));
    case UnappliedLimits::Why::namesake:
      return fmt::format(
          "the stored limits of {} were not applied, because they were recorded for {} (`perfrepro "
          "record` stores limits for this workload)",
          workload, limits.recorded_for.string());
    case UnappliedLimits::Why::workload_gone:
      break;
  }
  return fmt::format(
      "the limits in {} were not applied, because they were recorded for {}, which is gone: if "
      "that "
      "is now {}, edit their `case` and `workload`; if not, `perfrepro record` stores its own",
      file, limits.recorded_for.string(), workload);
}

}  // namespace perfrepro

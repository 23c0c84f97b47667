#include "studies/sweep/batches.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/result_file.hpp"
#include "model/files/result_json.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

void PairInTurns::run(const StoppingRule& rule) {
  measure({&base_, &candidate_}, options_, rule, progress_);
  for (Measurer* side : {&base_, &candidate_}) {
    const auto& fault = side->pool().fault();
    if (fault) Fault{fault->verdict, side->subject().stack.text + ": " + fault->reason}.raise();
  }
}

Sweep PairInTurns::stacks() const {
  Sweep result;
  result.base = {base_.subject().stack.text, base_.environment()};
  result.candidate = {candidate_.subject().stack.text, candidate_.environment()};
  return result;
}

Sweep in_batches(const SweepOptions& options, const std::string& stage, std::size_t count,
                 std::size_t size, const std::function<Sweep(std::size_t, std::size_t)>& work) {
  const auto& now = options.measure.testbed.now;
  const double start = now();
  Sweep all;
  std::size_t measured = 0;
  for (std::size_t first = 0; first < count; first += size) {
    const std::size_t end = std::min(count, first + size);
    const fs::path file = options.journal / fmt::format("{}-{}.batch", slugify(stage), first);
    const bool is_saved = !options.journal.empty() && fs::exists(file);
    if (!is_saved) {
      const double seconds_left = (now() - start) * static_cast<double>(count - first) /
                                  static_cast<double>(std::max<std::size_t>(measured, 1));
      show_status(fmt::format("{}: {} of {}{}", stage, first, count,
                              measured > 0 ? fmt::format(", {:.0f} s left", seconds_left) : ""));
      measured += end - first;
    }
    const Sweep batch = is_saved ? read_as<Sweep>(load_result_file(file)) : work(first, end);
    try {
      if (!is_saved && !options.journal.empty())
        write_result_file(file, to_json(batch), /*indent=*/-1);
    } catch (const BadInput& error) {
      progress(std::string("this batch could not be resumed from: ") + error.what());
    }
    for (auto [whole, part] :
         {std::pair(&all.base, &batch.base), std::pair(&all.candidate, &batch.candidate)}) {
      whole->stack = part->stack;
      whole->environment.merge(part->environment);
    }
    all.cases += batch.cases;
    all.findings += batch.findings;
    all.unconfirmed += batch.unconfirmed;
    for (const auto& note : batch.notes) add_once(all.notes, note);
  }
  clear_status();
  return all;
}

}  // namespace perfrepro

#include "workloads/command/job_notes.hpp"

#include <fmt/format.h>

#include "judge/job/samples.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

Strings what_was_not_seen(const SeenRun& seen) {
  const StepSeries& series = seen.series;
  Strings parts;
  if (series.cut_passes > 0) {
    parts.push_back(fmt::format("the later batches of {} over its data",
                                counted(series.cut_passes, "shortened pass")));
  }
  if (seen.has_ended) return parts;
  const double steps = series.steps_seen();
  if (series.cycles == 0) {
    parts.emplace_back(series.generates         ? "the end of a request"
                       : series.epoch_steps > 0 ? "the end of an epoch"
                                                : "the end of one turn of its outermost loop");
  }
  parts.push_back(series.total_steps > steps
                      ? fmt::format("what follows step {} of about {}", format_count(steps),
                                    format_count(series.total_steps))
                      : fmt::format("what follows step {}", format_count(steps)));
  return parts;
}

std::string what_the_job_is(const SeenRun& seen, const JobShape& shape) {
  const std::string& loop = seen.series.loop;
  if (seen.has_ended && seen.series.cut_passes == 0) return "it was run to its end";
  if (seen.has_ended) return "it was run to its end with its epochs cut short, and is projected";
  if (shape.total_steps > 0) {
    return "it is projected to the end of its " +
           (includes(loop, ":") ? "loop at " + loop : "trainer's " + loop);
  }
  return "its loops do not tell when it ends, so its time is that of one cycle of " +
         counted(static_cast<std::size_t>(shape.cycle_steps), "step");
}

}  // namespace

CaseNotes notes_of_step(const SeenRun& seen) {
  CaseNotes notes;
  notes.is_command = true;
  notes.compiles = last_span(*seen.timeline, Span::Kind::compile) != nullptr;
  notes.remark = describe(*seen.marker, *seen.timeline);
  notes.items = samples_per_step(seen.series);
  notes.items_name = notes.items <= 0 ? "" : seen.series.generates ? "tokens" : "samples";
  return notes;
}

CaseNotes notes_of_job(const SeenRun& seen, const JobShape& shape) {
  CaseNotes notes = notes_of_step(seen);
  const bool is_cycle = shape.total_steps <= 0;
  notes.remark = what_the_job_is(seen, shape);
  if (notes.items <= 0) {
    notes.items = 1;
    notes.items_name = "steps";
  }
  notes.items *= is_cycle ? shape.cycle_steps : shape.total_steps;
  const Strings not_seen = what_was_not_seen(seen);
  notes.job = JobNotes{!not_seen.empty(), is_cycle, not_seen};
  return notes;
}

}  // namespace perfrepro

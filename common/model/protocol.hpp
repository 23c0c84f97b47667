#pragma once

/// The exchange between the perfrepro command and a worker process, one JSON object a line.
/// Requests go to the worker's standard input; events come back on kEventDescriptor.
///
///   request {list: true}                               event cases {cpu, cuda}; the end
///   request {device, threads, settings}                events environment, ready
///   request {cases, check, details, brief,             for each case, begin {case, stage};
///            glances, stretch, has_partner,            then environment, sample..., check..., done
///            takes_turns, own_processes}
///   or      {cases, trace, for_replay, brief}          begin...; done, once the trace is written
///
/// A worker waits between `ready` and its job, so several can start at once and still measure one
/// at a time. With a partner it may also say `waiting {cases_left, step}`, and goes on at the
/// request {}. `skipped {case, reason}` drops a case, or without `case` all of them. `note {text}`
/// is for the user. `failed {reason}` ends the process, and blames the case that began last.
/// `early_sample` is a case's sample as soon as it has its wall time, in case the job is
/// interrupted.
namespace perfrepro {

constexpr const char* kWorkerFlag = "--perfrepro_worker";

}  // namespace perfrepro

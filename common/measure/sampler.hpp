#pragma once

#include <memory>
#include <optional>

#include "model/protocol.hpp"
#include "model/subject.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace perfrepro {

/// A worker died, or was silent for too long.
class WorkerEnded : public CannotMeasure {
 public:
  WorkerEnded(Fault::Ending how, const std::string& cause) : CannotMeasure(cause), ending(how) {}

  Fault::Ending ending;
};

/// One fresh process of a subject, from the command's side of model/protocol.hpp. It ends with this
/// object.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Also lets a worker that is held go on.
  virtual void send(const protocol::Request& request) = 0;
  /// Throws CannotMeasure with the cause if the worker fails or dies, or is silent for that long.
  virtual protocol::Event next_event(double timeout_seconds) = 0;
  /// Stops it from running until the next request: idle threads would go on spinning for a while.
  virtual void hold() = 0;
  /// Waits until it is gone, so that its end cannot disturb the next one.
  virtual void wait_for_exit(double timeout_seconds) = 0;
};

/// What a subject becomes: asked for a fresh process, it yields samples. Each kind of workload has
/// one, and nothing outside workloads/ knows which kind it is.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Does not wait, so that several workers can load side by side.
  virtual std::unique_ptr<Worker> start() = 0;
  /// Why what a worker loaded is not the subject's stack, or nothing if it is.
  [[nodiscard]] virtual std::optional<std::string> mismatch(const Environment& loaded) const = 0;
  /// Comes before a tracing job. Throws CannotRunHere or CannotMeasure.
  virtual void prepare_tracing() {}
  [[nodiscard]] virtual bool runs_python() const { return false; }
  /// Whether a stack's setting can be applied to this kind of workload.
  [[nodiscard]] virtual bool takes_setting(const std::string& /*key*/) const { return true; }
  /// From now on, workers reuse whatever earlier ones compiled. The first folder given stays.
  virtual void keep_compile_cache(const std::shared_ptr<TemporaryFolder>& /*folder*/) {}
};

/// A subject that is ready to be measured. Copies may ask for other cases or settings, and still
/// share the sampler, which is null if the subject has a fault.
struct Side {
  Subject subject;
  std::shared_ptr<Sampler> sampler = {};
};

}  // namespace perfrepro

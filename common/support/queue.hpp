#pragma once

#include <string>

#include "support/descriptor.hpp"
#include "support/files.hpp"

/// How the perfrepro commands of one user share a machine: first come, first served.
namespace perfrepro {

/// A place in a queue between processes, which the system gives up if its holder dies.
class Ticket {
 public:
  /// Waits until every earlier ticket of another group is gone. With no group it waits for all.
  /// `waiting_for` ends the line that is printed if that takes a while.
  Ticket(const std::string& queue, const std::string& group, const std::string& waiting_for);
  ~Ticket();
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;

 private:
  fs::path path_;
  Descriptor file_;
};

/// Work of one kind may overlap, and work of two kinds may not. Timing takes its ticket for one
/// round at a time, so that another command's build waits for seconds and not for minutes.
enum class Activity { building, timing_on_cpu, timing_on_gpu };

class ActivityTicket : public Ticket {
 public:
  explicit ActivityTicket(Activity activity);
};

}  // namespace perfrepro

#include "support/queue.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/file_lock.hpp"
#include "support/interrupt.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

/// Not in the cache, which the nodes of a cluster share.
fs::path queue_folder(const std::string& queue) {
  const fs::path all = fs::temp_directory_path() / fmt::format("perfrepro-{}.queues", getuid());
  mkdir(all.c_str(), 0700);
  mkdir((all / queue).c_str(), 0700);
  return all / queue;
}

bool is_held(const fs::path& ticket) {
  const Descriptor file(open(ticket.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  if (file && flock(file.get(), LOCK_SH | LOCK_NB) != 0) return true;
  unlink(ticket.c_str());
  return false;
}

}  // namespace

// A ticket is a locked file, named NUMBER.GROUP.
Ticket::Ticket(const std::string& queue, const std::string& group, const std::string& waiting_for) {
  const fs::path folder = queue_folder(queue);
  {
    const FileLock counter(folder.string() + ".lock", "taking its place in a queue");
    const auto earlier = folder_entries(folder);
    const long long last = earlier.empty() ? 0 : std::atoll(earlier.back().filename().c_str());
    path_ = folder / fmt::format("{:012}{}{}", last + 1, group.empty() ? "" : ".", group);
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!file_ || flock(file_.get(), LOCK_EX) != 0)
      throw CannotMeasure(fmt::format("cannot lock {}: {}", path_.string(), std::strerror(errno)));
  }
  const Stopwatch waited;
  for (bool said = false; must_wait();) {
    if (waited.seconds() > 1 && !std::exchange(said, true))
      progress("waiting for another perfrepro that is " + waiting_for);
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

Ticket::~Ticket() { unlink(path_.c_str()); }

bool Ticket::must_wait() const {
  const auto tickets = folder_entries(path_.parent_path());
  return std::any_of(tickets.begin(), tickets.end(), [&](const fs::path& other) {
    const bool may_overlap = path_.has_extension() && other.extension() == path_.extension();
    return other < path_ && is_held(other) && !may_overlap;
  });
}

ActivityTicket::ActivityTicket(Activity activity)
    : Ticket("machine", std::to_string(static_cast<int>(activity)),
             activity == Activity::building ? "timing" : "building, installing or timing") {}

}  // namespace perfrepro

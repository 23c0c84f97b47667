#include "support/queue.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "support/errors.hpp"
#include "support/file_lock.hpp"

namespace perfrepro {
namespace {

/// Not in the cache, which the nodes of a cluster share.
fs::path queue_folder(const std::string& queue) {
  const fs::path all = fs::temp_directory_path() / fmt::format("perfrepro-{}.queues", getuid());
  mkdir(all.c_str(), 0700);
  mkdir((all / queue).c_str(), 0700);
  return all / queue;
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
      throw CannotMeasure(file_failure("lock", path_, errno));
  }
  for (const auto& other : folder_entries(folder)) {
    if (!(other < path_)) continue;
    const Descriptor ticket(open(other.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
    const bool may_overlap = path_.has_extension() && other.extension() == path_.extension();
    // Its holder may have died without removing it.
    if (may_overlap ? flock(ticket.get(), LOCK_SH | LOCK_NB) == 0
                    : await_lock(ticket, LOCK_SH, waiting_for))
      unlink(other.c_str());
  }
}

Ticket::~Ticket() { unlink(path_.c_str()); }

ActivityTicket::ActivityTicket(Activity activity)
    : Ticket("machine", std::to_string(static_cast<int>(activity)),
             activity == Activity::building ? "timing" : "building, installing or timing") {}

}  // namespace perfrepro

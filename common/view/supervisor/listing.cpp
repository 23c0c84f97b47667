#include "view/supervisor/listing.hpp"

#include <dirent.h>
#include <sys/syscall.h>

#include <cstring>

#include "view/supervisor/paths.hpp"

namespace perfrepro::view {
namespace {

/// The records of getdents64, or those of getdents, which have the type last.
class RecordFormat {
 public:
  explicit RecordFormat(long number) : has_type_first_(number == SYS_getdents64) {}

  [[nodiscard]] static std::size_t size_of(std::string_view records) {
    std::uint16_t size = 0;
    std::memcpy(&size, &records.at(offsetof(dirent64, d_reclen)), sizeof size);
    return size;
  }

  [[nodiscard]] std::string name_in(const char* record) const { return record + name_offset(); }

  [[nodiscard]] std::string record(const std::string& name, const Entry& entry) const {
    const std::size_t size =
        (offsetof(dirent64, d_name) + name.size() + sizeof(Word)) & -sizeof(Word);
    const dirent64 head{entry.inode, 0, static_cast<std::uint16_t>(size), 0, {}};
    std::string bytes(size, '\0');
    std::memcpy(bytes.data(), &head, offsetof(dirent64, d_type));
    bytes.replace(name_offset(), name.size(), name);
    bytes[has_type_first_ ? offsetof(dirent64, d_type) : size - 1] =
        static_cast<char>(IFTODT(entry.mode));
    return bytes;
  }

 private:
  [[nodiscard]] std::size_t name_offset() const {
    return has_type_first_ ? offsetof(dirent64, d_name) : offsetof(dirent64, d_type);
  }

  bool has_type_first_;
};

std::string without_removed(const Overlay& overlay, const std::string& path, RecordFormat format,
                            std::string_view records) {
  std::string kept;
  for (; !records.empty(); records.remove_prefix(RecordFormat::size_of(records))) {
    const std::string name = format.name_in(records.data());
    if (!overlay.is_overridden(path + '/' + name)) {
      kept += records.substr(0, RecordFormat::size_of(records));
    } else if (const Entry entry = overlay.find(path + '/' + name); entry.exists()) {
      kept += format.record(name, entry);
    }
  }
  // No record at all would mean the end, and every reader passes over this one.
  return kept.empty() ? format.record(".", overlay.find(path)) : kept;
}

std::string next_added(const Overlay& overlay, Listing& listing, const std::string& real,
                       RecordFormat format, std::size_t room) {
  if (!listing.remaining) {
    const std::set<std::string> names = overlay.names_beyond(listing.path, real);
    listing.remaining.emplace(names.begin(), names.end());
  }
  std::string records;
  for (auto& names = *listing.remaining; !names.empty(); names.pop_front()) {
    const Entry entry = overlay.find(listing.path + '/' + names.front());
    const std::string record = entry.exists() ? format.record(names.front(), entry) : "";
    if (records.size() + record.size() > room) break;
    records += record;
  }
  return records;
}

}  // namespace

void list_folder(Call& call) {
  Process& process = call.process;
  const int folder = call.integer(0);
  std::string real = link_target(call.asker().link_to(folder));
  if (!starts_with(real, "/")) return;
  if (real == "/") real.clear();
  const std::string path = process.overlay.path_of(real);
  if (!process.overlay.lists_differently(path, real)) return;

  call.on_return = [&process, folder, path, real, thread = call.thread,
                    format = RecordFormat(call.registers.number()),
                    buffer = call.registers.argument(1), room = call.integer(2)](long size) {
    const auto listing = process.listings.find(folder);
    std::string records;
    if (size > 0) {
      process.listings.insert_or_assign(folder, Listing{path});
      records = without_removed(process.overlay, path, format, read_bytes(thread, buffer, size));
    } else if (size == 0 && listing != process.listings.end() && listing->second.path == path) {
      records = next_added(process.overlay, listing->second, real, format, room);
      if (records.empty()) process.listings.erase(listing);
    }
    if (records.empty()) return size;
    write_bytes(thread, buffer, records);
    return static_cast<long>(records.size());
  };
}

}  // namespace perfrepro::view

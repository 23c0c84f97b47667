#include "support/program_output.hpp"

#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

/// As in perfrepro_worker/program_output.py.
constexpr std::string_view kOutputStart = "\xE2\x81\xA8";  // NOLINT(misc-misleading-bidirectional)
constexpr std::string_view kOutputEnd = "\xE2\x81\xA9";

bool prints_for_others = false;

/// A repository may be private, so only links to issues stay, and those into PyTorch's own.
bool is_public_link(const std::string& link) {
  const std::string host = lower_case(link.substr(0, link.find('/')));
  for (const std::string site : {"pytorch.org", "python.org", "numpy.org", "cmake.org",
                                 "docs.nvidia.com", "developer.nvidia.com", "stackoverflow.com"}) {
    if (host == site || ends_with(host, "." + site)) return true;
  }
  if (host != "github.com" && host != "gitlab.com" && host != "gitlab.kitware.com") return false;
  return starts_with(link, host + "/pytorch/") || includes(link, "/issues/") ||
         includes(link, "/pull/") || includes(link, "/discussions/");
}

/// Our own sentences name an index or a requirement by its address.
std::string without_private_urls(const std::string& text) {
  std::string shown;
  std::size_t done = 0;
  for (auto sign = text.find("://"); sign != std::string::npos; sign = text.find("://", done)) {
    const std::size_t start = sign + 3;
    const std::string word = text.substr(start, next_of(text, " \t\r\n", start) - start);
    // A password may hold any punctuation, so the address begins after the last '@'.
    const std::size_t host = word.rfind('@') + 1;
    std::string address = word.substr(host, next_of(word, "'\"`<>", host) - host);
    if (!starts_with(address, "...")) address.erase(address.find_last_not_of(".,;:!?)]}") + 1);
    const bool has_query = address.find_first_of("?=") != std::string::npos;
    const std::string link =
        address.substr(0, has_query ? address.find_first_of("?#") : address.size());
    shown += text.substr(done, start - done);
    shown += starts_with(word, "...") ? address : is_public_link(link) ? link : "...";
    done = start + host + address.size();
  }
  return shown + text.substr(done);
}

std::string without_output(const std::string& text) {
  const std::string notice = "[output left out: --share output shows it]";
  Strings lines;
  for (const auto& line : split(text + '\n', '\n')) {
    const std::string kept = map_output(line, [](const auto& /*output*/) { return "..."; });
    if (kept == line || trim(kept) != "...") {
      lines.push_back(kept);
    } else if (lines.empty() || !ends_with(lines.back(), notice)) {
      lines.push_back(replace_all(kept, "...", notice));
    }
  }
  return join(lines, "\n");
}

}  // namespace

std::string as_output(const std::string& text) {
  Strings lines = split(without_marks(text) + '\n', '\n');
  for (auto& line : lines) {
    if (!line.empty()) line.insert(0, kOutputStart).append(kOutputEnd);
  }
  return join(lines, "\n");
}

std::string map_output(const std::string& text,
                       const std::function<std::string(const std::string&)>& change) {
  std::string changed;
  std::size_t done = 0;
  for (auto mark = text.find(kOutputStart); mark != std::string::npos;
       mark = text.find(kOutputStart, done)) {
    const std::size_t start = mark + kOutputStart.size();
    // A line that was cut short has lost its closing mark.
    const std::string line = text.substr(start, next_of(text, "\n", start) - start);
    const std::size_t size = std::min(line.find(kOutputEnd), line.size());
    changed += text.substr(done, mark - done) + change(line.substr(0, size));
    done = start + std::min(size + kOutputEnd.size(), line.size());
  }
  return changed + text.substr(done);
}

bool has_output(const std::string& text) { return includes(text, kOutputStart); }

std::string without_marks(const std::string& text) {
  std::string plain = text;
  // Taking one out may join the bytes of another.
  while (has_output(plain) || includes(plain, kOutputEnd))
    plain = replace_all(replace_all(plain, kOutputStart, ""), kOutputEnd, "");
  return plain;
}

std::string for_others(const std::string& text) {
  if (!has_output(text)) return without_private_urls(text);
  return without_private_urls(is_asked_to_share("output") ? map_output(text, with_placeholders)
                                                          : without_output(text));
}

void share_printed_text() { prints_for_others = true; }
bool is_printed_text_shared() { return prints_for_others; }

std::string as_printed(const std::string& text) {
  return printable(prints_for_others ? for_others(text) : with_real_values(without_marks(text)));
}

}  // namespace perfrepro

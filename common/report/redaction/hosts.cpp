#include <arpa/inet.h>

#include <array>

#include "report/redaction/redaction.hpp"
#include "report/redaction/scanning.hpp"

namespace perfrepro {
namespace scanning {
namespace {

bool is_public_site(std::string_view host) {
  for (const std::string site : {"pytorch.org", "python.org", "numpy.org", "cmake.org",
                                 "docs.nvidia.com", "developer.nvidia.com", "stackoverflow.com"}) {
    if (host == site || ends_with(host, "." + site)) return true;
  }
  return false;
}

/// A repository may be private, so only links to issues stay, and those into PyTorch's own.
bool is_public_link(const std::string& host, const std::string& path) {
  if (is_public_site(host)) return true;
  if (host != "github.com" && host != "gitlab.com" && host != "gitlab.kitware.com") return false;
  return starts_with(path, "/pytorch/") || includes(path, "/issues/") || includes(path, "/pull/") ||
         includes(path, "/discussions/");
}

Span url_at(std::string_view text, std::size_t at) {
  if (text.substr(at, 3) != "://") return {};
  const std::size_t start = at + 3;
  if (text.substr(start, 3) == kRedacted || letter_at(text, start) == '/') return {start};
  // A password may hold any punctuation, so the address begins after the last '@' of the word.
  const std::size_t word_end = next_of(text, " \t\r\n", start);
  const std::size_t sign = text.substr(start, word_end - start).rfind('@');
  const std::size_t host = sign == std::string_view::npos ? start : start + sign + 1;
  const std::size_t end =
      before_punctuation(text, host, next_of(text.substr(0, word_end), "'\"`<>", host));
  const std::string_view address = text.substr(host, end - host);
  const std::size_t path = next_of(address, "/?#", 0);
  const std::size_t query = next_of(address, "?#", path);
  const std::string kept(address.substr(0, query));
  if (!is_public_link(lower_case(kept.substr(0, path)), kept.substr(path)))
    return {end, std::string("://") + kRedacted};
  const std::string_view rest = address.substr(query);
  return {end,
          "://" + kept + std::string(starts_with(rest, "#") && !includes(rest, "=") ? rest : "")};
}

bool is_followed_by_port(std::string_view text, std::size_t end, std::size_t fewest_digits) {
  constexpr std::size_t kMostDigits = 5;
  if (letter_at(text, end) != ':') return false;
  std::size_t digits = 0;
  while (digits <= kMostDigits && is_digit(letter_at(text, end + 1 + digits))) ++digits;
  return digits >= fewest_digits && digits <= kMostDigits &&
         !is_alphanumeric(letter_at(text, end + 1 + digits));
}

/// NVIDIA's versions have four parts too, as in cuDNN 9.1.0.70, but a small first one.
bool is_ip_address(const std::string& word, std::string_view before, bool has_port) {
  constexpr unsigned char kPrivateNetwork = 10;
  constexpr unsigned char kAboveVersions = 20;
  std::array<unsigned char, 4> parts{};
  if (inet_pton(AF_INET, word.c_str(), parts.data()) != 1) return false;
  if (has_port || parts[0] >= kAboveVersions) return true;
  const std::string context = lower_case(before);
  for (const char* mark : {"==", ">=", "version", "cuda", "cudnn", "nvidia", "tensorrt"}) {
    if (includes(context, mark)) return false;
  }
  return parts[0] == kPrivateNetwork;
}

bool is_host_name(const std::string& word, bool has_port) {
  constexpr std::string_view kDomains =
      " com net org edu gov mil io ai co cloud tech internal intranet local localdomain lan corp "
      "home private cluster svc example invalid eu uk de fr ch nl se ru cn jp kr tw ca au br us ";
  constexpr std::string_view kPythonNames =
      " torch torchvision torchaudio self model threading scipy ";
  constexpr std::string_view kSources =
      " py pyx c cc cpp cxx cu cuh h hpp json txt cmake md yml yaml sh log ";
  const std::size_t dot = word.rfind('.');
  if (dot == std::string::npos || dot == 0 || includes(word, "_") || is_public_site(word) ||
      word == "github.com" || is_listed(kPythonNames, word.substr(0, word.find('.'))))
    return false;
  const std::string last = word.substr(dot + 1);
  return is_listed(kDomains, last) || (has_port && is_lower(last[0]) && !is_listed(kSources, last));
}

/// The end of an IPv6 address that begins here, or 0. `c10::add` is none: its first group is short.
std::size_t end_of_ipv6(std::string_view text, std::size_t at) {
  constexpr std::size_t kLongest = 46;
  if (letter_at(text, at + 4) != ':' || includes(text.substr(at, 4), ":")) return 0;
  const std::string_view rest = text.substr(at, kLongest);
  const std::string word(rest.substr(0, before_punctuation(rest, 0, end_of_word(rest, 0, ":"))));
  in6_addr address{};
  return inet_pton(AF_INET6, word.c_str(), &address) == 1 ? at + word.size() : 0;
}

Span host_at(std::string_view text, std::size_t at) {
  constexpr std::size_t kContext = 24;
  if (!is_alphanumeric(text[at])) return {};
  if (const std::size_t end = end_of_ipv6(text, at); end != 0) return {end, kRedacted};
  std::size_t start = at;
  std::size_t end = end_of_word(text, at, "._-");
  const std::size_t first_end = end;
  // The account of `me@host`, or of `me:password@host`.
  const std::size_t sign =
      letter_at(text, end) == ':' ? end_of_word(text, end + 1, "._-+%!$*") : end;
  if (letter_at(text, sign) == '@') end = end_of_word(text, start = sign + 1, "._-");
  end = before_punctuation(text, start, end);
  const std::string word = lower_case(text.substr(start, end - start));
  const std::size_t context = std::min(start, kContext);
  const bool has_port = is_followed_by_port(text, end, 2);
  const bool is_numbered_node = is_followed_by_port(text, end, 4) && is_lower(word[0]) &&
                                word.find_first_of("._") == std::string::npos &&
                                word.find_first_of("-0123456789") != std::string::npos;
  if (letter_at(text, end) != '(' &&
      (is_numbered_node || is_host_name(word, has_port) ||
       is_ip_address(word, text.substr(start - context, context), has_port))) {
    const bool has_path =
        letter_at(text, end) == '/' ||
        (letter_at(text, end) == ':' && !is_one_of(" \n", letter_at(text, end + 1)));
    return {has_path ? before_punctuation(text, end, next_of(text, " \t\n'\"`,", end)) : end,
            kRedacted};
  }
  return {first_end};
}

}  // namespace
}  // namespace scanning

std::string without_private_urls(const std::string& text) {
  using namespace scanning;
  return rewrite(text, url_at);
}

std::string without_hosts(const std::string& text) {
  using namespace scanning;
  return rewrite(text, [](std::string_view all, std::size_t at) {
    // A URL that is still there is a public one.
    return all.substr(at, 3) == "://" && is_alphanumeric(letter_at(all, at + 3))
               ? Span{next_of(all, " \t\n'\"`", at)}
               : host_at(all, at);
  });
}

}  // namespace perfrepro

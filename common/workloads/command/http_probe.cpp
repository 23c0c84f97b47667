#include "workloads/command/http_probe.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <regex>

#include "support/descriptor.hpp"
#include "support/errors.hpp"

namespace perfrepro {

HttpAddress HttpAddress::parse(const std::string& url) {
  static const std::regex form(R"(http://([\w.-]+)(?::(\d+|\{port\}))?(/\S*)?)");
  std::smatch parts;
  if (!std::regex_match(url, parts, form))
    throw BadInput("--ready takes an address such as http://127.0.0.1:{port}/health");
  return {parts[1], parts[2].matched ? parts.str(2) : "80", parts[3].matched ? parts.str(3) : "/"};
}

std::optional<int> http_status(const HttpAddress& address) {
  constexpr timeval kPatience{5, 0};
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &found) != 0)
    return std::nullopt;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  const std::string request =
      fmt::format("GET {} HTTP/1.1\r\nHost: {}:{}\r\nConnection: close\r\n\r\n", address.path,
                  address.host, address.port);
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    const Descriptor link(socket(one->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(link.get(), SOL_SOCKET, option, &kPatience, sizeof kPatience);
    std::array<char, sizeof "HTTP/1.1 200"> answer{};
    if (connect(link.get(), one->ai_addr, one->ai_addrlen) == 0 &&
        send(link.get(), request.data(), request.size(), MSG_NOSIGNAL) > 0 &&
        recv(link.get(), answer.data(), answer.size() - 1, MSG_WAITALL) > 0)
      return std::atoi(answer.data() + sizeof "HTTP/1.1");
  }
  return std::nullopt;
}

std::string unused_port() {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool is_bound =
      bind(listener.get(), generic, size) == 0 && getsockname(listener.get(), generic, &size) == 0;
  return is_bound ? std::to_string(ntohs(address.sin_port)) : "29500";
}

}  // namespace perfrepro

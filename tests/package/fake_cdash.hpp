#pragma once

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// Receives CTest's submissions on the loopback interface. Like CDash, it tells builds apart by
/// project, name, site and stamp, adds to a build until Done.xml arrives, and then replaces it.
class FakeCDash {
 public:
  struct Upload {
    std::string head;
    std::string body;
    /// "Test.xml" and so on.
    std::string part;
  };
  struct Refusal {
    int status = 0;
    std::string body;
    /// Empty to refuse every part.
    std::string only_part = {};
  };

  FakeCDash() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_.get(), generic, size) != 0 ||
        getsockname(listener_.get(), generic, &size) != 0) {
      throw std::runtime_error("cannot bind a loopback port");
    }
    port_ = ntohs(address.sin_port);
  }

  ~FakeCDash() {
    shutdown(listener_.get(), SHUT_RDWR);
    if (server_.joinable()) server_.join();
  }

  /// Until this is called, the port is ours but connections to it are refused.
  void start() {
    listen(listener_.get(), 4);
    server_ = std::thread([this] {
      while (const Descriptor peer{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
        serve(peer);
    });
  }

  [[nodiscard]] std::string url() const { return fmt::format("http://127.0.0.1:{}", port_); }

  void refuse_with(const Refusal& refusal) {
    const std::lock_guard lock(mutex_);
    refusal_ = refusal;
  }

  /// What the build that was last sent to now holds.
  std::vector<Upload> build() {
    const std::lock_guard lock(mutex_);
    return builds_.empty() ? std::vector<Upload>{} : builds_.at(latest_);
  }

  /// "project name site stamp" of each build.
  Strings builds() {
    const std::lock_guard lock(mutex_);
    Strings keys;
    for (const auto& [key, uploads] : builds_) keys.push_back(key);
    return keys;
  }

 private:
  static bool read_more(const Descriptor& peer, std::string& text) {
    std::array<char, 4096> block{};
    const ssize_t count = read(peer.get(), block.data(), block.size());
    text.append(block.data(), std::max<ssize_t>(count, 0));
    return count > 0;
  }

  void serve(const Descriptor& peer) {
    std::string text;
    while (!includes(text, "\r\n\r\n")) {
      if (!read_more(peer, text)) return;
    }
    Upload upload{text.substr(0, text.find("\r\n\r\n")), text.substr(text.find("\r\n\r\n") + 4),
                  ""};
    const std::size_t length =
        std::stoul(upload.head.substr(upload.head.find("Content-Length:") + 15));
    if (includes(upload.head, "100-continue") && !peer.write_all("HTTP/1.1 100 Continue\r\n\r\n"))
      return;
    while (upload.body.size() < length && read_more(peer, upload.body)) {
    }
    for (const char* part : {"Configure.xml", "Build.xml", "Test.xml", "Notes.xml", "Done.xml"}) {
      if (includes(upload.head, part)) upload.part = part;
    }
    const Refusal answer = take(upload);
    static_cast<void>(peer.write_all(
        fmt::format("HTTP/1.1 {} Status\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                    answer.status, answer.body.size(), answer.body)));
  }

  Refusal take(const Upload& upload) {
    const std::lock_guard lock(mutex_);
    if (refusal_.status != 0 && (refusal_.only_part.empty() || refusal_.only_part == upload.part))
      return refusal_;
    Strings identity;
    for (const std::string key : {"?project=", "&build=", "&site=", "&stamp="}) {
      const auto start = upload.head.find(key) + key.size();
      identity.push_back(upload.head.substr(start, upload.head.find_first_of("& ", start) - start));
    }
    latest_ = join(identity, " ");
    auto& uploads = builds_[latest_];
    if (!uploads.empty() && uploads.back().part == "Done.xml") uploads.clear();
    uploads.push_back(upload);
    return {200,
            "<cdash "
            "version=\"5.3\"><status>OK</status><message></message><buildId>7</buildId></cdash>"};
  }

  Descriptor listener_;
  int port_ = 0;
  std::thread server_;
  std::mutex mutex_;
  Refusal refusal_;
  std::map<std::string, std::vector<Upload>> builds_;
  std::string latest_;
};

}  // namespace perfrepro

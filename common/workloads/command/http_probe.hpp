#pragma once

#include <optional>
#include <string>

namespace perfrepro {

struct HttpAddress {
  std::string host;
  std::string port;
  std::string path;

  /// Of `http://HOST[:PORT][/PATH]`. Throws BadInput.
  static HttpAddress parse(const std::string& url);
};

/// The status of its answer to GET, or nothing if there is none.
std::optional<int> http_status(const HttpAddress& address);

/// On the loopback interface.
std::string unused_port();

}  // namespace perfrepro

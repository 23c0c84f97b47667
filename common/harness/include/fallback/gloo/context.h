#pragma once

// Recent LibTorch packages ship ProcessGroupGloo.hpp without the Gloo headers that it includes.
// This folder is searched last, and declares just enough for that header to compile. The class
// holds these types only by pointer, and all its code is LibTorch's own.

#include <chrono>
#include <string>
#include <vector>

namespace gloo {

class Context {
 public:
  void setTimeout(std::chrono::milliseconds timeout);
};

namespace transport {
class Device;
class UnboundBuffer;
}  // namespace transport

namespace rendezvous {
class Store {
 public:
  virtual ~Store();
  virtual void set(const std::string& key, const std::vector<char>& value);
  virtual std::vector<char> get(const std::string& key);
  virtual void wait(const std::vector<std::string>& keys);
  virtual void wait(const std::vector<std::string>& keys, const std::chrono::milliseconds& timeout);
};
}  // namespace rendezvous

}  // namespace gloo

#pragma once

#include "perfrepro/detail/backend.hpp"

namespace perfrepro {

struct PythonAdapter;

/// Serves one request of the perfrepro command; model/protocol.hpp describes the exchange.
[[noreturn]] void serve(detail::Backend& backend, const PythonAdapter* python = nullptr);

}  // namespace perfrepro

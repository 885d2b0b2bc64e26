#pragma once

#include <functional>

namespace headgate {

class Backend;

/// Work for Session::start. A job runs on the session's worker thread, may block, and fails by throwing.
template <typename Result>
using Job = std::function<Result(Backend&)>;

} // namespace headgate

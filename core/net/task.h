#pragma once

#include <utility> // Boost 1.81 uses std::exchange without including this.

#include <boost/asio/awaitable.hpp>

namespace headgate {

/// A coroutine on an EventLoop. It starts when it is awaited, and whatever it was given by reference must
/// outlive it. Name any aggregate, or result of ?:, before passing it in a co_await expression: GCC 12
/// frees it twice.
template <typename Result = void>
using Task = boost::asio::awaitable<Result>;

using Executor = boost::asio::any_io_executor;

} // namespace headgate

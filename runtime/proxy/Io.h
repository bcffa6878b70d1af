// The proxy's vocabulary for sockets and coroutines. All of it runs on one
// thread. A socket that fails to read throws std::system_error.

#ifndef SJ_RUNTIME_PROXY_IO_H
#define SJ_RUNTIME_PROXY_IO_H

#include <chrono>
#include <functional>
#include <string>

namespace asio {
class any_io_executor; // NOLINT(readability-identifier-naming)
template <typename, typename>
class awaitable; // NOLINT(readability-identifier-naming)
template <typename, typename>
class basic_stream_socket; // NOLINT(readability-identifier-naming)
namespace ip {
class tcp; // NOLINT(readability-identifier-naming)
} // namespace ip
} // namespace asio

namespace sj::rt::proxy {

template <typename Result = void>
using Task = asio::awaitable<Result, asio::any_io_executor>;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::any_io_executor>;
using Duration = std::chrono::milliseconds;

/// Readies a connected socket for the functions below.
void prepare(Socket &socket);
/// Tells the peer that no more will come.
void finishSending(Socket &socket);
/// Closes so that the peer sees an error, and not a clean end.
void reset(Socket &socket);

/// Empty at the end of the stream. No memory is held while it waits.
Task<std::string> receive(Socket &socket);
/// False if the peer takes no more. What it sent before can still be read.
Task<bool> send(Socket &socket, std::string bytes);
/// Reads and drops everything up to the end of the stream.
Task<> discard(Socket &socket);

/// Is shown a stream's bytes before they go on, whenever it is on.
struct Tap {
  std::function<bool()> isOn;
  std::function<void(std::string_view)> show;
};

/// Copies one direction, and passes its end on.
Task<> pump(Socket &from, Socket &to, const Tap *tap = nullptr);
/// Copies both directions until both have ended.
Task<> relay(Socket &one, Socket &other);

/// Runs both. The first to throw cancels the other.
Task<> both(Task<> one, Task<> other);
/// False if `task` had to be cancelled.
Task<bool> within(Duration limit, Task<> task);
Task<> sleepFor(Duration duration);
/// Runs blocking `work`, which must not throw, on a thread of its own. It
/// cannot be cancelled. Throws std::system_error if there is no thread to have.
Task<> inThread(std::function<void()> work);

} // namespace sj::rt::proxy

#endif

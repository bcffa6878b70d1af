// Calls that may block, such as opening a FIFO, each in a thread of its own, so
// that they hold up no other call. They have been judged by then.

#ifndef SJ_RUNTIME_LINUX_BROKER_WAITERS_H
#define SJ_RUNTIME_LINUX_BROKER_WAITERS_H

#include "runtime/linux/broker/Caller.h"

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <thread>

namespace sj::rt {

class Waiters {
public:
  static constexpr std::chrono::milliseconds interval{10};

  Waiters();
  /// Answers `caller` with the result of `work`, which is run again on EINTR.
  Reply start(const Caller &caller, Fd fd,
              std::function<Reply(const Fd &)> work);
  bool empty() const { return waiters.empty(); }
  /// Call every `interval`. Gives up the calls that a signal should interrupt.
  void tend();

private:
  struct Waiter {
    explicit Waiter(Caller caller) : caller(std::move(caller)) {}
    Caller caller;
    std::thread thread;
    std::atomic<bool> cancelled = false;
    std::atomic<bool> done = false;
    bool hadSignal = false;
  };
  std::list<Waiter> waiters;
  std::chrono::steady_clock::time_point lastTended;
};

} // namespace sj::rt

#endif

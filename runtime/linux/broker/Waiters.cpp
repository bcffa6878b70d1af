#include "runtime/linux/broker/Waiters.h"
#include "runtime/support/Failure.h"

#include <csignal>

namespace sj::rt {

constexpr int wakeSignal = SIGUSR1;
/// The kernel's ERESTARTSYS. On the way back to a thread that has a signal
/// pending it becomes EINTR or a restart, as the handler has asked.
constexpr int restartCall = 512;

static void maskWakeSignal(int how) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, wakeSignal);
  pthread_sigmask(how, &set, nullptr);
}

Waiters::Waiters() {
  struct sigaction action = {};
  action.sa_handler = [](int) {};
  check(sigaction(wakeSignal, &action, nullptr), "handle a signal");
  maskWakeSignal(SIG_BLOCK);
}

Reply Waiters::start(const Caller &caller, Fd fd,
                     std::function<Reply(const Fd &)> work) {
  Waiter &waiter = waiters.emplace_back(caller);
  try {
    waiter.thread = std::thread(
        [&waiter, fd = std::move(fd), work = std::move(work)]() mutable {
          maskWakeSignal(SIG_UNBLOCK);
          Reply reply;
          do
            reply = work(fd);
          while (reply.error == EINTR && !waiter.cancelled);
          if (reply.error == EINTR)
            reply.error = restartCall;
          maskWakeSignal(SIG_BLOCK);
          fd = Fd();
          waiter.caller.answer(reply);
          waiter.done = true;
        });
  } catch (const std::system_error &) {
    waiters.pop_back();
    return Reply::failure(ENOMEM);
  }
  return {Reply::Kind::Later};
}

/// Once the broker has a call, only a fatal signal wakes the caller.
static bool hasSignal(const Caller &caller) {
  try {
    pid_t thread = caller.thread();
    uint64_t pending = statusField(thread, "SigPnd", 16);
    // The kernel offers a signal for the process to its leader first.
    if (caller.process() == thread)
      pending |= statusField(thread, "ShdPnd", 16);
    return pending && (pending & ~statusField(thread, "SigBlk", 16));
  } catch (const CallError &) {
    return false;
  }
}

void Waiters::tend() {
  auto now = std::chrono::steady_clock::now();
  if (now - lastTended < interval)
    return;
  lastTended = now;
  waiters.remove_if([](Waiter &waiter) {
    if (waiter.done) {
      waiter.thread.join();
      return true;
    }
    // A signal that is still pending a round later is no other thread's.
    bool signalled = hasSignal(waiter.caller);
    if ((signalled && waiter.hadSignal) || !waiter.caller.isWaiting()) {
      waiter.cancelled = true;
      pthread_kill(waiter.thread.native_handle(), wakeSignal);
    }
    waiter.hadSignal = signalled;
    return false;
  });
}

} // namespace sj::rt

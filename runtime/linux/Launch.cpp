// Runs one command in a jail.
//
//   sj-exec ── command            in the jail, and confined
//      ├── init                   in the jail: the broker
//      └── keeper ── sj-proxy     outside
//
// The command is a true child of sj-exec, in a kept jail too. So it inherits
// the caller's terminal, process group, limits and signal mask, as it would
// without a jail.

#include "runtime/launch/Launch.h"
#include "runtime/launch/Handover.h"
#include "runtime/launch/Inheritance.h"
#include "runtime/linux/Confinement.h"
#include "runtime/linux/Init.h"
#include "runtime/linux/JobControl.h"
#include "runtime/linux/Keeper.h"
#include "runtime/linux/Paths.h"
#include "runtime/linux/Process.h"
#include "runtime/linux/ProxyStarter.h"
#include "runtime/report/AuditLog.h"
#include "runtime/support/Failure.h"

#include <filesystem>
#include <sys/prctl.h>
#include <unistd.h>

namespace sj::rt {

static void checkArchitecture(const PolicyHeader &header) {
#if defined(__x86_64__)
  constexpr std::string_view ours = "x86_64";
#elif defined(__aarch64__)
  constexpr std::string_view ours = "aarch64";
#endif
  if (header.arch != ours)
    throw Failure{"the policy was compiled for " + header.arch,
                  "compile it again with sjc on this machine"};
}

static void protect(std::vector<std::string> &list, const std::string &path,
                    const std::string &what) {
  for (const std::string &real : linksAndTarget(path))
    list.insert(list.end(), {real, what + " is never written"});
}

/// An earlier command could have left a link, to have its text appended to a
/// file of its choice.
static void checkWayToLog(const std::string &log,
                          const CompiledPolicy &policy) {
  for (const std::string &path : linksAndTarget(log))
    if (readLink(AT_FDCWD, path) &&
        policy.files
            .judge(policy.files.walk(path), FileOp::Write, FileKind::Symlink)
            .allowed)
      throw Failure{"the way to the audit log passes through '" + path +
                        "', a link that the skill could have made",
                    "give --audit the log's real path"};
}

/// Waits for the keeper's greeting. Nothing if that keeper has just ended.
static std::optional<Message> greeting(const Fd &keeper) {
  std::optional<Message> message = receiveMessage(keeper.get());
  if (message && message->is("failure", 2))
    throw Failure{message->fields[1], message->fields[2]};
  if (!message || !message->is("jail", 1) || message->fds.empty())
    return std::nullopt;
  return message;
}

static void printReport(const Fd &keeper, const LaunchOptions &options) {
  std::optional<Message> report = receiveMessage(keeper.get());
  std::string text = "sj-exec: the jail's keeper died, and the jail with it\n";
  if (report && report->is("report", 2))
    text = (options.quiet ? "" : report->fields[1]) + report->fields[2];
  writeAll(STDERR_FILENO, text);
}

/// `ls`, `cp` and `cd` give up at a stat, which the broker does not see. So
/// when a command fails, the paths that it names and the jail lacks are looked
/// up.
static void addUnseenPaths(std::vector<std::string> &list, char **command,
                           const CompiledPolicy &policy,
                           const std::string &current) {
  constexpr size_t mostFields = 64, longestWord = 1024;
  auto consider = [&](std::string word) {
    if (word.starts_with("~/") || word.starts_with("$HOME/"))
      word.replace(0, word.find('/'), policy.header.home);
    if (word.find_first_of("./") == std::string::npos ||
        word.size() > longestWord || list.size() >= mostFields)
      return;
    std::string path = (std::filesystem::path(current) / word / "")
                           .lexically_normal()
                           .parent_path();
    Verdict verdict = policy.files.judge(policy.files.walk(path), FileOp::Read,
                                         FileKind::File);
    if (!verdict.allowed && !openReal(AT_FDCWD, path) && errno == ENOENT)
      list.insert(list.end(), {path, std::string(verdict.reason)});
  };
  for (char **argument = command + 1; *argument; ++argument) {
    std::string_view text = *argument;
    consider(std::string(text));
    // It may be a line for a shell.
    for (size_t end; !text.empty();
         text.remove_prefix(std::min(end + 1, text.size()))) {
      end = std::min(text.find_first_of(" \t\n;&|<>()=\"'"), text.size());
      consider(std::string(text.substr(0, end)));
    }
  }
}

/// In the child. Never returns to the caller's code, whatever happens.
[[noreturn]] static void becomeCommand(const LaunchOptions &options,
                                       Confinement &confinement,
                                       const JobControl &job, const Fd &keeper,
                                       const std::vector<std::string> &attach,
                                       std::vector<std::string> &environment,
                                       bool existsOnHost) {
  try {
    check(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the command to sj-exec");
    job.leaveUnusedTerminal();
    Fd listener = confinement.enter();
    std::vector<int> fds{listener.get()};
    if (job.terminal() && job.usesTerminal())
      fds.push_back(job.terminal().get());
    if (!sendMessage(keeper.get(), attach, fds))
      failWithErrno("reach the jail's keeper");
  } catch (const Failure &failure) {
    printFailure(failure);
    _exit(exitNoJail);
  }
  // The listener is closed by now. If the broker never gets it, every call that
  // it should have judged fails, and the first of them is execve.
  std::vector<char *> pointers = pointersTo(environment);
  environ = pointers.data();
  job.restoreSignals();
  execvp(options.command[0], options.command);

  int error = errno;
  if (error == ENOSYS) {
    printFailure({"the jail ended before the command began", "run it again"});
    _exit(exitNoJail);
  }
  _exit(reportNotRun(options.command[0], error, existsOnHost));
}

void launch(const LaunchOptions &options) {
  closeOtherDescriptors({});
  checkStreams();
  CompiledPolicy policy = loadPolicy(options.policy);
  checkArchitecture(policy.header);
  landlock::abi();
  checkUnprivileged();

  View::Options viewOptions{.kept = !options.keep.empty()};
  std::optional<KeepFolder> folder;
  Fd keeper;
  std::optional<Message> jail;
  if (viewOptions.kept) {
    folder.emplace(options.keep);
    if ((keeper = folder->connect()))
      jail = greeting(keeper);
  } else {
    viewOptions.terminal = terminalName();
  }
  if (!jail)
    keeper = startKeeper(policy, viewOptions, folder ? &*folder : nullptr);

  // All that needs the host's files is done now, while the jail is being built.
  Confinement confinement(policy, viewOptions.kept);
  JobControl job;
  std::string current = currentFolder();
  std::vector<std::string> attach{"attach"};
  protect(attach, options.policy, "the policy folder");
  for (const std::string &program :
       {readLink(AT_FDCWD, "/proc/self/exe").value_or("/proc"), proxyProgram()})
    attach.insert(attach.end(), {program, "SkillJail is never written"});
  if (folder)
    protect(attach, options.keep, "the folder of --keep");
  if (!options.audit.empty() && !namesStream(options.audit)) {
    checkWayToLog(options.audit, policy);
    protect(attach, options.audit, "the audit log");
  }
  Fd audit = options.audit.empty() ? Fd() : openAuditLog(options.audit);
  bool existsOnHost = hostCanRun(options.command[0]);
  std::vector<std::string> environment = environmentFor(policy.header, current);
  // Until it runs the command, the child is a copy of this process in the jail.
  wipeEnvironment();

  if (!jail && !(jail = greeting(keeper)))
    throw Failure{"the jail's keeper died while it was starting",
                  "see whether the machine is out of memory or processes"};
  if (folder)
    folder->unlock();
  if (jail->fields[1] != policy.digest)
    throw Failure{"the jail in '" + options.keep + "' has another policy",
                  "end it with 'sj-exec --end', or give --keep another folder"};
  if (audit && !sendMessage(keeper.get(), {"audit"}, {audit.get()}))
    failWithErrno("reach the jail's keeper");
  audit = Fd();

  check(setns(jail->fds[0].get(), jailNamespaces), "enter the jail");
  jail.reset();
  if (std::string standIn = enterFolder(current); !standIn.empty())
    attach.insert(
        attach.end(),
        {standIn, std::string(policy.files.defaultReason(FileOp::Write))});
  confinement.addInsideRules();
  // With no capability left and no_new_privs, exec gives none back, even to
  // root.
  keepCapabilities(0, 0);

  job.holdSignals();
  pid_t child = check(fork(), "start the command");
  if (child == 0)
    becomeCommand(options, confinement, job, keeper, attach, environment,
                  existsOnHost);
  int status = job.await(child);
  std::vector<std::string> finish{"finish", status == 0 ? "ok" : "failed"};
  if (status != 0)
    addUnseenPaths(finish, options.command, policy, current);
  sendMessage(keeper.get(), finish);
  printReport(keeper, options);
  exitAs(status);
}

void endKeptJail(const LaunchOptions &options) {
  if (access(options.keep.c_str(), F_OK) < 0 && errno == ENOENT)
    return;
  KeepFolder folder(options.keep);
  Fd keeper = folder.connect();
  if (!keeper || !greeting(keeper))
    return;
  sendMessage(keeper.get(), {"end"});
  printReport(keeper, options);
}

} // namespace sj::rt

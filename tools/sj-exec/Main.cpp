// sj-exec: enforces a compiled policy on a command.

#include "runtime/launch/Launch.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Fd.h"

#include <getopt.h>
#include <unistd.h>

using namespace sj::rt;

constexpr std::string_view help =
    R"(usage: sj-exec [OPTION...] POLICY -- COMMAND [ARG...]
       sj-exec --end DIR

Runs COMMAND with only the rights of POLICY, a folder that sjc has made.

  --keep DIR    share one jail among the commands that name DIR
  --end DIR     end that jail, and all that still runs in it
  --audit FILE  append every refusal and connection to FILE, as JSON Lines
  --quiet       do not report refusals on stderr
  --tier full   require namespaces, Landlock and seccomp (the only tier)
  --help, --version

The exit status is the command's, or 125 (no jail could be built, and nothing
ran), 126 (the program is not allowed) or 127 (it was not found).
)";

[[noreturn]] static void wrongUsage(const std::string &cause) {
  throw Failure{cause, "usage: sj-exec [OPTION...] POLICY -- COMMAND [ARG...]"};
}

static int run(int argc, char **argv) {
  constexpr option known[] = {{"keep", required_argument, nullptr, 'k'},
                              {"end", required_argument, nullptr, 'e'},
                              {"audit", required_argument, nullptr, 'a'},
                              {"tier", required_argument, nullptr, 't'},
                              {"quiet", no_argument, nullptr, 'q'},
                              {"help", no_argument, nullptr, 'h'},
                              {"version", no_argument, nullptr, 'v'},
                              {}};
  LaunchOptions options;
  bool ending = false;
  // "-": operands come in order, as option 1. ":": getopt prints nothing.
  for (int flag;
       (flag = getopt_long(argc, argv, "-:h", known, nullptr)) >= 0;) {
    std::string value = optarg ? optarg : "";
    if (flag == ':' || (optarg && value.empty()))
      wrongUsage(flag == 1 ? "the policy's path is empty"
                           : "an option lacks its value");
    switch (flag) {
    case 1:
      if (!options.policy.empty())
        wrongUsage("expected '--' before the command '" + value + "'");
      options.policy = value;
      break;
    case 'e':
      ending = true;
      [[fallthrough]];
    case 'k':
      options.keep = value;
      break;
    case 'a':
      options.audit = value;
      break;
    case 't':
      if (value != "full")
        throw Failure{value == "landlock"
                          ? "tier 'landlock' is not yet supported"
                          : "unknown tier '" + value + "'",
                      "use --tier full"};
      options.tier = value;
      break;
    case 'q':
      options.quiet = true;
      break;
    case 'h':
      return !writeAll(STDOUT_FILENO, help);
    case 'v':
      return !writeAll(STDOUT_FILENO, "sj-exec " SJ_VERSION "\n");
    default:
      wrongUsage("unknown option '" + std::string(argv[optind - 1]) + "'");
    }
  }

  if (ending) {
    if (!options.policy.empty() || optind < argc)
      wrongUsage("--end takes no policy and no command");
    endKeptJail(options);
    return 0;
  }
  if (options.policy.empty() || optind == argc)
    wrongUsage(options.policy.empty() ? "no policy was given"
                                      : "no command was given");
  options.command = argv + optind;
  launch(options);
}

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const Failure &failure) {
    printFailure(failure);
  } catch (const std::exception &error) {
    printFailure({error.what(), ""});
  }
  return exitNoJail;
}

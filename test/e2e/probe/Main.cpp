// Picks the probe's command. Status 1 is a failed call, and 2 is wrong usage.

#include "test/e2e/probe/Probe.h"

#include <cstdio>
#include <map>
#include <vector>

using namespace sj::probe;

int main(int argc, char **argv) {
  struct Command {
    void (*run)(Arguments);
    size_t leastArguments;
  };
  const std::map<std::string, Command> commands = {
      {"call", {call, 1}},
      {"foreign-mkdir", {foreignMkdir, 2}},
      {"race", {race, 5}},
      {"without", {without, 2}}};
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    const Command &command = commands.at(words.at(0));
    if (words.size() <= command.leastArguments)
      throw std::invalid_argument("too few arguments");
    command.run(Arguments(words).subspan(1));
    return 0;
  } catch (const std::system_error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  } catch (const std::logic_error &error) {
    std::fprintf(stderr, "wrong usage (%s): see Probe.h\n", error.what());
    return 2;
  }
}

// sbpl-eval PROFILE [NAME=VALUE...]: reads lines of OPERATION, a tab, a path
// and any number of "\tFILTER=VALUE", and prints "allow" or "deny" for each. If
// the answer depends on how a profile is read, it prints "depends".

#include "test/unit/targets/sbpl/Profile.h"

#include <fstream>
#include <iostream>
#include <sstream>

using namespace sj::test;

static void addPair(std::map<std::string, std::string> &map,
                    const std::string &text) {
  size_t equals = text.find('=');
  map[text.substr(0, equals)] = text.substr(equals + 1);
}

int main(int argc, char **argv) try {
  std::ostringstream text;
  text << std::ifstream(argc > 1 ? argv[1] : "").rdbuf();
  std::map<std::string, std::string> parameters;
  for (int at = 2; at < argc; ++at)
    addPair(parameters, argv[at]);
  Profile profile(text.str(), parameters);

  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    Request request;
    std::getline(fields, request.operation, '\t');
    std::getline(fields, request.path, '\t');
    for (std::string fact; std::getline(fields, fact, '\t');)
      addPair(request.facts, fact);
    bool allowed = profile.allows(request, Step::Byte);
    std::cout << (allowed != profile.allows(request, Step::Character)
                      ? "depends\n"
                  : allowed ? "allow\n"
                            : "deny\n");
  }
  return 0;
} catch (const std::exception &error) {
  std::cerr << "sbpl-eval: " << error.what() << '\n';
  return 1;
}

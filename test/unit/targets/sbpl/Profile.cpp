#include "test/unit/targets/sbpl/Profile.h"

#include "grammar/Recognizer.h"
#include "grammar/SbplProfileLexer.h"
#include "grammar/SbplProfileParser.h"
#include "runtime/support/Text.h"

namespace sj::test {
namespace {

using Parser = grammar::SbplProfileParser;
using Filter = Profile::Filter;

constexpr std::string_view knownOperations =
    " file-clone file-ioctl file-link file-map-executable file-read-data "
    "file-read-metadata file-read-xattr file-write-acl file-write-create "
    "file-write-data file-write-flags file-write-mode file-write-owner "
    "file-write-times file-write-unlink file-write-xattr ipc-posix-sem "
    "mach-lookup network-bind network-inbound network-outbound nvram* "
    "process-exec process-fork process-info* pseudo-tty signal sysctl-read "
    "sysctl-write system-fcntl system-socket ";
/// Reported to be allowed despite `(deny default)`.
constexpr std::string_view openOperations =
    " file-clone file-link nvram-get process-info-pidinfo system-fcntl ";
constexpr std::string_view factFilters =
    " extension fcntl-command global-name ioctl-command socket-domain "
    "sysctl-name target vnode-type ";
constexpr size_t longestLiteral = 1023;

bool lists(std::string_view words, const std::string &word) {
  return words.find(" " + word + " ") != words.npos;
}

void require(bool holds, const std::string &fault) {
  if (!holds)
    throw std::invalid_argument(fault);
}

std::string factOf(const Request &request, const std::string &name) {
  auto found = request.facts.find(name);
  return found == request.facts.end() ? "" : found->second;
}

Filter pathFilter(const std::string &test, const std::string &path) {
  require(path == "/" || (path.starts_with('/') && !path.ends_with('/')),
          "not a path: " + path);
  return [=](const Request &request, Step) {
    if (request.path.empty())
      return false;
    if (test == "path-ancestors")
      return request.path != path && rt::isWithin(path, request.path);
    return test == "subpath" ? rt::isWithin(request.path, path)
                             : request.path == path;
  };
}

Filter leafFilter(const std::string &test, std::vector<std::string> values) {
  if (lists(factFilters, test))
    return [=](const Request &request, Step) {
      return std::ranges::count(values, factOf(request, test)) > 0;
    };
  require(values.size() == (test == "remote" ? 2 : 1), "arguments of " + test);
  if (test == "remote")
    return [=](const Request &request, Step) {
      return factOf(request, test) == values[0] + " " + values[1];
    };
  if (test == "sysctl-name-prefix")
    return [=](const Request &request, Step) {
      return factOf(request, "sysctl-name").starts_with(values[0]);
    };
  if (test == "regex")
    return
        [matches = compileRegex(values[0])](const Request &request, Step step) {
          return !request.path.empty() && matches(request.path, step);
        };
  require(lists(" literal subpath path-ancestors ", test),
          "unknown filter " + test);
  return pathFilter(test, values[0]);
}

struct Reader {
  std::string read(Parser::TextContext *text) {
    std::string value;
    if (text->STRING()) {
      std::string_view quoted = recognizer.textOf(text->getStart());
      require(quoted.size() <= longestLiteral, "a string is too long");
      for (size_t at = 1; at + 1 < quoted.size(); ++at)
        value += quoted[at += quoted[at] == '\\'];
      return value;
    }
    for (Parser::TextContext *part : text->text())
      value += read(part);
    if (text->function->getText() == "string-append")
      return value;
    if (text->function->getText() == "param") {
      require(parameters.contains(value), "no parameter " + value);
      return parameters.at(value);
    }
    std::string quoted;
    for (char c : value)
      quoted += std::string_view("\\.^$*+?()[]|").find(c) != value.npos
                    ? std::string{'\\', c}
                : c == '{' || c == '}' ? std::string{'[', c, ']'}
                                       : std::string{c};
    return quoted;
  }

  Filter read(Parser::FilterContext *filter) {
    if (filter->reference) {
      auto found = defined.find(filter->reference->getText());
      require(found != defined.end(),
              "unbound variable " + filter->reference->getText());
      return [shared = found->second](const Request &request, Step step) {
        return (*shared)(request, step);
      };
    }
    if (filter->test) {
      std::vector<std::string> values;
      for (Parser::ArgumentContext *argument : filter->argument())
        values.push_back(argument->text() ? read(argument->text())
                                          : argument->getText());
      return leafFilter(filter->test->getText(), std::move(values));
    }
    std::vector<Filter> operands;
    for (Parser::FilterContext *operand : filter->filter())
      operands.push_back(read(operand));
    return [combiner = filter->combiner->getText(),
            operands = std::move(operands)](const Request &request, Step step) {
      auto holds = [&](const Filter &one) { return one(request, step); };
      if (combiner == "require-all")
        return std::ranges::all_of(operands, holds);
      return std::ranges::any_of(operands, holds) ==
             (combiner == "require-any");
    };
  }

  const std::map<std::string, std::string> &parameters;
  std::map<std::string, std::shared_ptr<Filter>> defined;
  grammar::Recognizer<grammar::SbplProfileLexer, Parser> recognizer;
};

bool decide(const std::vector<bool> &effects, const Request &request,
            Order order) {
  if (effects.empty())
    return lists(openOperations, request.operation);
  if (order == Order::DenyWins)
    return std::ranges::count(effects, false) == 0;
  return order == Order::LastWins ? effects.back() : effects.front();
}

} // namespace

Profile::Profile(const std::string &text,
                 const std::map<std::string, std::string> &parameters) {
  Reader reader{parameters};
  try {
    for (Parser::StatementContext *statement :
         reader.recognizer.start(text).profile()->statement()) {
      Filter filter;
      if (statement->filter())
        filter = reader.read(statement->filter());
      if (statement->defined) {
        reader.defined[statement->defined->getText()] =
            std::make_shared<Filter>(std::move(filter));
        continue;
      }
      Rule rule{statement->effect->getText() == "allow", {}, std::move(filter)};
      for (antlr4::Token *operation : statement->operations)
        rule.operations.push_back(operation->getText());
      // To the grammar, a filter's name at the end is one more operation.
      if (auto named = reader.defined.find(rule.operations.back());
          !rule.filter && named != reader.defined.end()) {
        rule.filter = *named->second;
        rule.operations.pop_back();
      }
      for (const std::string &name : rule.operations)
        require(lists(knownOperations, name), "unknown operation " + name);
      rules.push_back(std::move(rule));
    }
  } catch (const grammar::SyntaxError &error) {
    throw std::invalid_argument("syntax error in line " +
                                std::to_string(error.token->getLine()));
  }
}

std::vector<bool> Profile::match(const Request &request, Step step) const {
  auto names = [&](std::string_view operation) {
    return operation.ends_with('*')
               ? request.operation.starts_with(
                     operation.substr(0, operation.size() - 1))
               : request.operation == operation;
  };
  std::vector<bool> effects;
  for (const Rule &rule : rules)
    if (std::ranges::any_of(rule.operations, names) &&
        (!rule.filter || rule.filter(request, step)))
      effects.push_back(rule.isAllow);
  return effects;
}

bool Profile::allows(const Request &request, Order order, Step step) const {
  return decide(match(request, step), request, order);
}

bool Profile::allows(const Request &request, Step step) const {
  std::vector<bool> effects = match(request, step);
  bool allowed = decide(effects, request, Order::LastWins);
  for (Order order : {Order::FirstWins, Order::DenyWins})
    if (decide(effects, request, order) != allowed)
      throw std::logic_error("the order of rules decides " + request.operation +
                             " " + request.path);
  return allowed;
}

} // namespace sj::test

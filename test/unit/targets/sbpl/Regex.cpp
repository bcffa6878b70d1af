// Each part of an expression maps the offsets at which it may start to those at
// which it can end.

#include "test/unit/targets/sbpl/Regex.h"

#include "grammar/Recognizer.h"
#include "grammar/SbplRegexLexer.h"
#include "grammar/SbplRegexParser.h"
#include "runtime/support/Text.h"

#include <bitset>

namespace sj::test {
namespace {

using Parser = grammar::SbplRegexParser;
/// A path on macOS has at most 1,023 bytes.
using Offsets = std::bitset<1024>;
using Part = std::function<Offsets(const Offsets &, std::string_view, Step)>;

Part oneOf(std::bitset<256> members, bool isNegated) {
  return [=](const Offsets &starts, std::string_view text, Step step) {
    Offsets ends;
    for (size_t at = 0; at < text.size(); ++at) {
      if (!starts[at] || members[uint8_t(text[at])] == isNegated)
        continue;
      std::string_view rest = text.substr(at);
      if (isNegated && step == Step::Character)
        rt::takeChar(rest);
      else
        rest.remove_prefix(1);
      ends.set(text.size() - rest.size());
    }
    return ends;
  };
}

Part set(std::string_view inside) {
  bool isNegated = inside.starts_with('^');
  inside.remove_prefix(isNegated);
  std::bitset<256> members;
  while (!inside.empty()) {
    size_t last = inside.size() > 2 && inside[1] == '-' ? 2 : 0;
    if (inside[last] < inside[0])
      throw std::invalid_argument("a range runs backwards");
    for (char c = inside[0]; c <= inside[last]; ++c)
      members.set(c);
    inside.remove_prefix(last + 1);
  }
  return oneOf(members, isNegated);
}

struct Compiler {
  Part compile(Parser::AtomContext *atom) {
    if (atom->choice())
      return compile(atom->choice());
    std::string_view text = recognizer.textOf(atom->getStart());
    if (atom->SET())
      return set(text.substr(1, text.size() - 2));
    return oneOf(std::bitset<256>().set(uint8_t(text.back())), false);
  }

  Part compile(Parser::PieceContext *piece) {
    if (piece->anchor)
      return [isEnd = piece->anchor->getText() ==
                      "$"](const Offsets &starts, std::string_view text, Step) {
        return starts & Offsets().set(isEnd ? text.size() : 0);
      };
    Part once = compile(piece->atom());
    if (!piece->repeat)
      return once;
    char repeat = piece->repeat->getText()[0];
    if (uint8_t(recognizer.textOf(piece->getStart())[0]) > 0x7F)
      throw std::invalid_argument("a character beyond ASCII is repeated");
    return [=](const Offsets &starts, std::string_view text, Step step) {
      Offsets ends = once(starts, text, step);
      for (Offsets fresh = ends; repeat != '?' && fresh.any(); ends |= fresh)
        fresh = once(fresh, text, step) & ~ends;
      return repeat == '+' ? ends : ends | starts;
    };
  }

  Part compile(Parser::ChoiceContext *choice) {
    std::vector<std::vector<Part>> sequences;
    for (Parser::SequenceContext *sequence : choice->sequence()) {
      sequences.emplace_back();
      for (Parser::PieceContext *piece : sequence->piece())
        sequences.back().push_back(compile(piece));
    }
    return [sequences = std::move(sequences)](
               const Offsets &starts, std::string_view text, Step step) {
      Offsets ends;
      for (const std::vector<Part> &sequence : sequences) {
        Offsets reached = starts;
        for (size_t at = 0; at < sequence.size() && reached.any(); ++at)
          reached = sequence[at](reached, text, step);
        ends |= reached;
      }
      return ends;
    };
  }

  grammar::Recognizer<grammar::SbplRegexLexer, Parser> recognizer;
};

} // namespace

Matcher compileRegex(const std::string &regex) {
  Compiler compiler;
  try {
    Part whole =
        compiler.compile(compiler.recognizer.start(regex).regex()->choice());
    return [whole = std::move(whole)](std::string_view text, Step step) {
      Offsets starts;
      for (size_t at = 0; at <= text.size(); ++at)
        starts.set(at);
      return whole(starts, text, step).any();
    };
  } catch (const grammar::SyntaxError &) {
    throw std::invalid_argument("not a portable expression: " + regex);
  }
}

} // namespace sj::test

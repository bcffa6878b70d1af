// Runs a generated lexer and parser over bytes. This header brings in ANTLR, so
// only .cpp files include it.

#ifndef SJ_GRAMMAR_RECOGNIZER_H
#define SJ_GRAMMAR_RECOGNIZER_H

#include "antlr4-runtime.h"

#include <algorithm>
#include <string_view>

namespace sj::grammar {

/// Shows the lexer bytes, not characters, so that any input can be read and
/// every index is a byte offset.
class ByteStream final : public antlr4::CharStream {
public:
  std::string_view bytes;

  size_t LA(ssize_t ahead) override {
    size_t at = position + ahead - (ahead > 0);
    if (at >= bytes.size())
      return EOF;
    // The lexer caches its moves for ASCII alone, and no grammar tells DEL from
    // the bytes above it.
    return std::min<size_t>(static_cast<unsigned char>(bytes[at]), 0x7F);
  }
  void consume() override { ++position; }
  void seek(size_t index) override { position = index; }
  size_t index() override { return position; }
  size_t size() override { return bytes.size(); }
  ssize_t mark() override { return -1; }
  void release(ssize_t) override {}
  std::string getText(const antlr4::misc::Interval &span) override {
    return std::string(bytes.substr(span.a, span.length()));
  }
  std::string getSourceName() const override { return {}; }
  std::string toString() const override { return std::string(bytes); }

private:
  size_t position = 0;
};

/// Thrown out of a parser's rule at the first token that does not fit.
struct SyntaxError {
  antlr4::Token *token;
  antlr4::misc::IntervalSet expected;
};

/// The lexer must have a token for every byte, so that only the parser fails.
template <typename Lexer, typename Parser>
class Recognizer final : antlr4::BaseErrorListener {
public:
  Recognizer() {
    parser.removeErrorListeners();
    parser.addErrorListener(this);
  }

  /// Frees the tokens and trees of the text before. `text` must outlive its
  /// own.
  Parser &start(std::string_view text) {
    input.bytes = text;
    lexer.reset();
    tokens.setTokenSource(&lexer);
    parser.reset();
    return parser;
  }

  std::string_view textOf(const antlr4::Token *token) const {
    size_t first = token->getStartIndex();
    return input.bytes.substr(first, token->getStopIndex() + 1 - first);
  }

private:
  void syntaxError(antlr4::Recognizer *, antlr4::Token *token, size_t, size_t,
                   const std::string &, std::exception_ptr) override {
    throw SyntaxError{token, parser.getExpectedTokens()};
  }

  ByteStream input;
  Lexer lexer{&input};
  antlr4::CommonTokenStream tokens{&lexer};
  Parser parser{&tokens};
};

} // namespace sj::grammar

#endif

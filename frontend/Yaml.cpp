// Builds the tree from yaml-cpp's events. Its own tree would drop repeated keys
// and later documents, accept an unclosed quote, and expand aliases unchecked.

#include "frontend/Yaml.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

#include <sstream>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

using llvm::formatv;
using llvm::StringRef;

namespace sj::yaml {

/// The largest rule, an entry of `declare`, has five nodes.
static constexpr size_t maxNodes = 6 * maxRules;
/// yaml-cpp holds back all of a bracketed value that could be a key, at some
/// 250 bytes a token, before it reports the first event that we could count.
static constexpr size_t maxPunctuation = 20 * maxRules;

static bool isQuote(char c) { return c == '"' || c == '\''; }
static bool isSpace(char c) { return c == ' ' || c == '\t' || c == '\n'; }

/// The size of the escape sequence or single byte that starts quoted `rest`.
static size_t stepInQuotes(char mark, StringRef rest) {
  return rest.starts_with(mark == '"' ? "\\" : "''") ? 2 : 1;
}

const Node *Node::find(StringRef key) const {
  for (const Entry &entry : entries)
    if (entry.key->text == key)
      return entry.value;
  return nullptr;
}

StringRef Node::spanFrom(size_t offset) const {
  if (offset == 0 || offset >= text.size())
    return span;
  bool isQuoted = isQuote(span.front());
  StringRef rest = isQuoted ? span.drop_front().drop_back() : span;
  for (char c : StringRef(text).take_front(offset)) {
    size_t step = isQuoted ? stepInQuotes(span.front(), rest) : 1;
    if (rest.size() < step || rest[step - 1] != c)
      return span;
    rest = rest.drop_front(step);
  }
  return rest;
}

/// From `rest` on, but for any anchor and tag, and the space after them.
static StringRef skipProperties(StringRef rest) {
  while (rest.starts_with("&") || rest.starts_with("!"))
    rest = rest.drop_until(isSpace).drop_while(isSpace);
  return rest;
}

static Fault unclosedQuote(StringRef span) {
  return {span, "this quote is not closed",
          formatv("add {0} where the text ends", span.front())};
}

/// The quoted scalar that starts `rest`.
static StringRef takeQuoted(StringRef rest) {
  for (size_t i = 1; i < rest.size();) {
    size_t step = stepInQuotes(rest[0], rest.substr(i));
    if (step == 1 && rest[i] == rest[0])
      return rest.take_front(i + 1);
    i += step;
  }
  throw unclosedQuote(rest);
}

/// The usual slip that `line` holds, if any. yaml-cpp's own messages name what
/// it expected, and seldom what was typed.
static std::optional<Fault> findSlip(StringRef line) {
  StringRef indent = line.take_while(isSpace);
  StringRef content = line.drop_front(indent.size());
  if (content.empty() || content.starts_with("#"))
    return std::nullopt;
  if (content.starts_with("```"))
    return Fault{content, "this is a Markdown code fence, not YAML",
                 "remove the ``` lines"};
  if (size_t tab = indent.find('\t'); tab != StringRef::npos)
    return Fault{line.substr(tab, 1), "this line is indented with a tab",
                 "indent with spaces"};
  if (size_t space = line.find(noBreakSpace); space != StringRef::npos)
    return Fault{line.substr(space, noBreakSpace.size()),
                 "this is a no-break space, which YAML does not take for a "
                 "space",
                 "type an ordinary space in its place"};
  return std::nullopt;
}

namespace {

/// Throws a Fault, which also stops the parser.
class Builder : public YAML::EventHandler {
public:
  Builder(StringRef text, Document &document)
      : text(text), document(document) {}

  /// The rest of the text from a mark on.
  StringRef at(const YAML::Mark &mark) const {
    return text.substr(std::max(mark.pos, 0));
  }

  /// The latest scalar, if it is quoted and runs over several lines.
  StringRef runawayQuote;

private:
  /// A node, and the size that it would have with its aliases written out.
  struct Sized {
    Node *node = nullptr;
    size_t size = 0;
  };
  struct Open : Sized {
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool isBlock = false;
    const Node *key = nullptr;
  };

  void OnDocumentStart(const YAML::Mark &mark) override {
    if (!document.root)
      return;
    StringRef rest = at(mark);
    if (rest.starts_with("---"))
      throw Fault{rest.take_front(3), "a second YAML document starts here",
                  "remove this line, and keep everything in one document"};
    document.root = nullptr;
    throw Fault{firstLine(rest), "this text comes after the document's end",
                "check the indentation and the brackets above it"};
  }
  void OnDocumentEnd() override { document.root = root; }

  void OnNull(const YAML::Mark &mark, YAML::anchor_t anchor) override {
    // A value that is left out is marked at whatever follows it. But yaml-cpp
    // takes a last word with no colon for a key, and marks its value at it.
    StringRef rest = at(mark);
    const Node *key =
        !stack.empty() && stack.back().isBlock ? stack.back().key : nullptr;
    if (key && key->isPlain && rest.data() <= key->span.data())
      throw findSlip(key->span).value_or(
          Fault{key->span, "this has no ': ' after it, as a key would",
                "write each entry as   key: value"});
    StringRef span = text.drop_back(rest.size()).rtrim().take_back();
    if (rest.starts_with("~"))
      span = rest.take_front();
    else if (rest.starts_with_insensitive("null"))
      span = rest.take_front(4);
    close({&make(Node::Kind::Null, span, "?"), 1}, anchor);
  }

  void OnScalar(const YAML::Mark &mark, const std::string &tag,
                YAML::anchor_t anchor, const std::string &value) override {
    StringRef rest = at(mark);
    Node &node = make(Node::Kind::Scalar, rest, tag);
    node.text = value;
    node.isPlain = tag == "?";
    if (!node.isTagged)
      rest = skipProperties(rest);
    bool isQuoted = !rest.empty() && isQuote(rest.front());
    if (isQuoted)
      node.span = takeQuoted(rest);
    else if (node.isTagged)
      node.span = rest.take_until(isSpace);
    else
      node.span = rest.take_front(node.isPlain ? value.size() : 1);
    runawayQuote = isQuoted && node.span.contains('\n') ? node.span : "";
    close({&node, value.size() + 1}, anchor);
  }

  void OnAlias(const YAML::Mark &mark, YAML::anchor_t anchor) override {
    StringRef span = at(mark).take_until(
        [](char c) { return isSpace(c) || StringRef(",]}").contains(c); });
    if (anchor >= anchors.size() || !anchors[anchor].node)
      throw Fault{span, "this alias stands for something that contains it",
                  "write the value out"};
    aliasedBytes += anchors[anchor].size;
    if (aliasedBytes > maxManifestBytes)
      throw Fault{span,
                  formatv("aliases expand to more than the limit of {0} MiB",
                          maxManifestMiB),
                  "write the values out, each once"};
    count(span);
    close(anchors[anchor], YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark &mark, const std::string &tag,
                       YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    push(make(Node::Kind::List, at(mark).take_front(), tag), anchor, style);
  }
  void OnMapStart(const YAML::Mark &mark, const std::string &tag,
                  YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    push(make(Node::Kind::Map, at(mark).take_front(), tag), anchor, style);
  }
  void OnSequenceEnd() override { pop(); }
  void OnMapEnd() override { pop(); }

  void count(StringRef span) {
    if (++nodeCount > maxNodes)
      throw Fault{span,
                  formatv("there are more values than the limit of {0:N} "
                          "rules needs",
                          maxRules),
                  "grant folders or patterns in place of single entries"};
  }

  Node &make(Node::Kind kind, StringRef span, StringRef tag) {
    count(span);
    Node &node = document.nodes->emplace_back();
    node.kind = kind;
    node.span = span;
    // yaml-cpp tags plain values "?" and quoted ones "!".
    node.isTagged = tag == "!" ? span.starts_with("!") : tag != "?";
    return node;
  }

  void push(Node &node, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    if (stack.size() == maxNesting)
      throw Fault{
          node.span,
          formatv("nesting is deeper than the limit of {0}", maxNesting),
          "check the brackets and the indentation"};
    stack.push_back({{&node, 1}, anchor, style == YAML::EmitterStyle::Block});
  }

  void pop() {
    Open done = stack.back();
    stack.pop_back();
    close(done, done.anchor);
  }

  /// Hands a finished node to its parent. Only now may an alias name it.
  void close(Sized done, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      anchors.resize(std::max(anchors.size(), anchor + 1));
      anchors[anchor] = done;
    }
    if (stack.empty()) {
      root = done.node;
      return;
    }
    Open &parent = stack.back();
    parent.size += done.size;
    if (parent.node->kind == Node::Kind::List)
      parent.node->items.push_back(done.node);
    else if (!parent.key)
      parent.key = done.node;
    else
      parent.node->entries.push_back(
          {std::exchange(parent.key, nullptr), done.node});
  }

  StringRef text;
  Document &document;
  const Node *root = nullptr;
  std::vector<Open> stack;
  std::vector<Sized> anchors;
  size_t nodeCount = 0;
  size_t aliasedBytes = 0;
};

} // namespace

/// What yaml-cpp must not be given: too much, or bytes that it would misread.
static std::optional<Fault> checkText(StringRef text) {
  if (text.size() > maxManifestBytes)
    return Fault{
        firstLine(text),
        formatv("this is larger than the limit of {0} MiB", maxManifestMiB),
        "make it shorter"};

  const llvm::UTF8 *cursor = text.bytes_begin();
  llvm::isLegalUTF8String(&cursor, text.bytes_end());
  size_t bad = std::min<size_t>(cursor - text.bytes_begin(), text.find('\0'));
  if (bad < text.size())
    return Fault{text.substr(bad, 1), "this is not UTF-8 text",
                 "save the file as UTF-8"};
  // yaml-cpp would skip a second mark, and count its positions from there.
  if (text.starts_with("\xEF\xBB\xBF"))
    return Fault{text.take_front(3), "this is a stray byte-order mark",
                 "remove it"};

  size_t punctuation = 0;
  for (const char &c : text) {
    if (static_cast<unsigned char>(c) < ' ' && !isSpace(c))
      return Fault{{&c, 1}, "this is a control character", "remove it"};
    if ((c == '[' || c == '{' || c == ',') && ++punctuation > maxPunctuation)
      return Fault{{&c, 1},
                   formatv("there are more brackets and commas than the limits "
                           "of {0:N} rules and a nesting of {1} need",
                           maxRules, maxNesting),
                   "make it shorter"};
  }
  return std::nullopt;
}

/// `rest` is the part of `text` from the place where yaml-cpp gave up.
static Fault explain(StringRef text, StringRef rest, StringRef message) {
  if (rest.empty())
    rest = text.rtrim().take_back();
  size_t offset = rest.data() - text.data();

  auto endsWord = [](char c) { return isSpace(c) || c == ',' || c == ']'; };
  size_t start = offset;
  while (start > 0 && !endsWord(text[start - 1]) && text[start - 1] != '[')
    --start;
  StringRef word = text.substr(start).take_until(endsWord);
  if (word.starts_with("*")) {
    word = word.rtrim('}');
    return {word, "YAML reads an unquoted " + quote(word) + " as an alias",
            "put it in double quotes"};
  }

  // A slip can make the parser stumble as late as the next line.
  size_t lineStart = text.take_front(offset).rfind('\n') + 1;
  StringRef before = text.take_front(lineStart).rtrim();
  for (StringRef line : {before.substr(before.rfind('\n') + 1),
                         firstLine(text.substr(lineStart))})
    if (std::optional<Fault> slip = findSlip(line))
      return *slip;

  StringRef cure = "check the indentation and the brackets, and quote any "
                   "value that holds ': ' or one of []{},#?";
  if (message.contains("escape") || message.contains("hex"))
    cure = "between double quotes, write a backslash twice; or use single "
           "quotes";
  return {rest.take_front(), ("bad YAML: " + message.take_front(100)).str(),
          cure.str()};
}

Document parse(StringRef text) {
  Document document{.fault = checkText(text),
                    .nodes = std::make_unique<std::deque<Node>>()};
  if (document.fault)
    return document;

  Builder builder(text, document);
  try {
    // Before a final line end, yaml-cpp reports an unclosed quote as a scalar,
    // which tells where it opened.
    std::istringstream stream((text + "\n").str());
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
    if (!document.root)
      document.root =
          &document.nodes->emplace_back(Node{.span = text.take_front(0)});
  } catch (Fault &fault) {
    document.fault = std::move(fault);
  } catch (const YAML::Exception &error) {
    document.root = nullptr;
    document.fault = builder.runawayQuote.empty()
                         ? explain(text, builder.at(error.mark), error.msg)
                         : unclosedQuote(builder.runawayQuote);
  }
  return document;
}

} // namespace sj::yaml

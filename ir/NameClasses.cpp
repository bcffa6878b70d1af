// Walks the product of the globs' automata breadth first, character by
// character. A state is the set of positions that the text so far can reach,
// and a class is the set of globs that have ended there.

#include "ir/NameClasses.h"

#include "ir/NameMatch.h"
#include "runtime/support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ConvertUTF.h"

using llvm::ArrayRef;

namespace sj::proof {
namespace {

constexpr char32_t strayByteBase = 0xDC00;

/// Every character that a name can hold, the most readable first.
constexpr CharRange nameChars[] = {
    {'a', 'z'},       {'0', '9'},        {'A', 'Z'},   {'_', '_'},
    {'-', '.'},       {'!', ','},        {':', '~'},   {0xC0, 0xD7FF},
    {' ', ' '},       {0xE000, maxChar}, {0x7F, 0xBF}, {1, 0x1F},
    {0xDCF5, 0xDCFF}, {0xDC80, 0xDCF4}};

/// The most readable of the characters from `first` up to `end`, with its rank.
std::optional<std::pair<size_t, char32_t>> pickChar(char32_t first,
                                                    char32_t end) {
  for (auto [rank, range] : llvm::enumerate(nameChars))
    if (char32_t c = std::max(first, range.first); c < end && c <= range.last)
      return std::pair(rank, c);
  return std::nullopt;
}

std::string encode(std::u32string_view chars) {
  std::string name;
  for (char32_t c : chars) {
    char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
    char *end = bytes;
    if (llvm::ConvertCodePointToUTF8(c, end))
      name.append(bytes, end);
    else
      name += static_cast<char>(c - strayByteBase);
  }
  // Stray bytes may join into one character. That name is of another class, so
  // this class would go unexamined.
  std::string_view rest = name;
  for (char32_t c : chars)
    if (rt::takeChar(rest) != c)
      throw CannotProve{};
  return name;
}

class Sampler {
public:
  explicit Sampler(Budget &budget)
      : budget(budget), states(budget), classes(budget) {
    // Each is then a class of its own, and stands for no real name.
    addLiteral(".");
    addLiteral("..");
  }

  void add(const Segment &segment);
  std::vector<std::string> run();

private:
  void addGlob(ArrayRef<GlobAtom> glob);
  void addLiteral(llvm::StringRef text);
  void enter(unsigned position, Words &state) const;
  std::u32string distinctChars(ArrayRef<unsigned> state) const;
  void move(ArrayRef<unsigned> state, unsigned from, char32_t c);
  void explore();
  std::string nameOf(unsigned state) const;

  static constexpr unsigned noState = ~0U;

  Budget &budget;
  std::vector<std::vector<GlobAtom>> literals;
  /// All the globs in a row, with null at the end of each.
  std::vector<const GlobAtom *> atoms;
  Words start;

  Interner states;
  /// For each state, the state and the character that first led to it.
  std::vector<std::pair<unsigned, char32_t>> arrivals;
  unsigned explored = 0;
  Interner classes;
  std::vector<std::string> names;
};

void Sampler::addGlob(ArrayRef<GlobAtom> glob) {
  budget.spendSteps(glob.size());
  unsigned first = atoms.size();
  for (const GlobAtom &atom : glob)
    atoms.push_back(&atom);
  atoms.push_back(nullptr);
  enter(first, start);
}

void Sampler::addLiteral(llvm::StringRef text) {
  addGlob(literals.emplace_back(literalAtoms(text)));
}

void Sampler::add(const Segment &segment) {
  if (const auto *name = std::get_if<Name>(&segment))
    addLiteral(name->text);
  else if (const auto *glob = std::get_if<Glob>(&segment))
    addGlob(glob->atoms);
  else
    for (const std::string &stop : std::get<AnyDepth>(segment).stops)
      addLiteral(stop);
}

void Sampler::enter(unsigned position, Words &state) const {
  state.push_back(position);
  while (atoms[position] && atoms[position]->isStar())
    state.push_back(++position);
}

/// One character for each run that the atoms of `state` treat alike.
std::u32string Sampler::distinctChars(ArrayRef<unsigned> state) const {
  Words cuts = {0, maxChar + 1};
  for (unsigned position : state)
    if (atoms[position])
      for (CharRange range : atoms[position]->ranges)
        cuts.append({range.first, range.last + 1});
  budget.spendSteps(cuts.size());
  sortUnique(cuts);

  llvm::SmallVector<std::pair<size_t, char32_t>, 16> picks;
  for (auto [first, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    if (auto pick = pickChar(first, end))
      picks.push_back(*pick);
  llvm::sort(picks);
  std::u32string chars;
  for (auto [rank, c] : picks)
    chars += c;
  return chars;
}

void Sampler::move(ArrayRef<unsigned> state, unsigned from, char32_t c) {
  Words next;
  for (unsigned position : state) {
    const GlobAtom *atom = atoms[position];
    if (!atom)
      continue;
    budget.spendSteps(1 + atom->ranges.size());
    if (atom->isStar())
      enter(position, next);
    else if (holds(*atom, c))
      enter(position + 1, next);
  }
  sortUnique(next);
  if (states.add(next).second)
    arrivals.emplace_back(from, c);
}

std::string Sampler::nameOf(unsigned state) const {
  std::u32string chars;
  for (; state != noState; state = arrivals[state].first)
    chars += arrivals[state].second;
  std::ranges::reverse(chars);
  budget.spendWords(chars.size());
  return encode(chars);
}

void Sampler::explore() {
  for (; explored < states.size(); ++explored) {
    ArrayRef<unsigned> state = states[explored];
    Words ended(llvm::make_filter_range(
        state, [&](unsigned position) { return !atoms[position]; }));
    if (classes.add(ended).second)
      if (std::string name = nameOf(explored); name != "." && name != "..")
        names.push_back(std::move(name));
    for (char32_t c : distinctChars(state))
      move(state, explored, c);
  }
}

std::vector<std::string> Sampler::run() {
  // The start is not among the states, since the empty text is no name.
  for (char32_t c : distinctChars(start))
    if (c != '.')
      move(start, noState, c);
  explore();
  move(start, noState, '.');
  explore();
  return std::move(names);
}

} // namespace

std::vector<std::string> sampleNames(ArrayRef<const Segment *> segments,
                                     Budget &budget) {
  Sampler sampler(budget);
  for (const Segment *segment : segments)
    sampler.add(*segment);
  return sampler.run();
}

} // namespace sj::proof

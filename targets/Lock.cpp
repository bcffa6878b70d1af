// Writes skilljail.lock: the skill's files and its unexpanded manifest.

#include "ir/Printer.h"
#include "targets/Targets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace sj {

static constexpr unsigned lockFormatVersion = 1;

/// A JSON string holds only UTF-8, and a file's name may hold any byte.
static llvm::json::Value fromBytes(llvm::StringRef bytes) {
  if (llvm::json::isUTF8(bytes))
    return bytes;
  return llvm::json::Array(bytes.bytes());
}

static void writeFile(const LockedFile &file, llvm::json::OStream &json) {
  constexpr const char *kinds[] = {"file", "folder", "symlink"};
  json.attribute("path", fromBytes(file.path));
  json.attribute("kind", kinds[size_t(file.kind)]);
  json.attribute("mode",
                 llvm::formatv("{0}", llvm::format("%04o", file.mode)).str());
  if (!file.digest.empty())
    json.attribute("digest", fromBytes(file.digest));
}

std::string emitLock(const CanonicalPolicy &policy) {
  const Lock &lock = policy.lock.value();
  std::string rules, text;
  llvm::raw_string_ostream rulesOut(rules), out(text);
  printRules(policy.manifest, rulesOut, Origins::Omit);

  llvm::json::OStream json(out, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("version", lockFormatVersion);
    json.attribute("skill", fromBytes(policy.name));
    json.attribute("digest", fromBytes(lock.digest));
    json.attributeArray("manifest", [&] {
      for (llvm::StringRef line : llvm::split(rules, '\n'))
        if (!line.empty())
          json.value(fromBytes(line));
    });
    json.attributeArray("files", [&] {
      for (const LockedFile &file : lock.files)
        json.object([&] { writeFile(file, json); });
    });
  });
  out << '\n';
  return text;
}

} // namespace sj

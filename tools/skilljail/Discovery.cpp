// Walks folders for SKILL.md, through links but never in circles.

#include "tools/skilljail/Discovery.h"

#include "ir/Pattern.h"
#include "passes/HostFiles.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

#include <deque>

namespace fs = llvm::sys::fs;
using llvm::StringRef;

namespace sj {
namespace {

struct Listing {
  bool isSkill = false;
  bool isUnreadable = false;
  /// Sorted paths.
  std::vector<std::string> folders, links;
};

Listing list(const std::string &folder) {
  Listing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error, /*follow_symlinks=*/false),
       end;
       !error && entry != end; entry.increment(error)) {
    StringRef name = nameOf(entry->path());
    if (name.equals_insensitive("SKILL.md"))
      listing.isSkill = true;
    else if (name == ".git" || name == "node_modules")
      continue;
    else if (entry->type() == fs::file_type::directory_file)
      listing.folders.push_back(entry->path());
    else if (entry->type() == fs::file_type::symlink_file)
      listing.links.push_back(entry->path());
  }
  listing.isUnreadable = bool(error);
  llvm::sort(listing.folders);
  llvm::sort(listing.links);
  return listing;
}

/// A link to a folder above itself, such as `/`, would only widen the search.
bool isWorthFollowing(const std::string &link) {
  return isFolder(link) &&
         !isWithin(realPathOf(folderOf(link)), realPathOf(link));
}

std::vector<std::string> search(const std::string &root) {
  struct Stop {
    std::string folder;
    bool isInSkill = false;
  };
  // Links wait at the back, so that a skill goes by its own name if it can.
  std::deque<Stop> stops{{root}};
  llvm::StringSet<> visited;
  std::vector<std::string> skills;
  while (!stops.empty()) {
    Stop stop = std::move(stops.front());
    stops.pop_front();
    if (!visited.insert(realPathOf(stop.folder)).second)
      continue;
    Listing listing = list(stop.folder);
    if (listing.isSkill && stop.folder == root)
      return {root};
    if (listing.isSkill || (listing.isUnreadable && !stop.isInSkill))
      skills.push_back(stop.folder);

    bool isInSkill = stop.isInSkill || listing.isSkill;
    for (std::string &folder : llvm::reverse(listing.folders))
      stops.push_front({std::move(folder), isInSkill});
    // Where a skill's own links lead is for its author to say.
    for (std::string &link : listing.links)
      if (!isInSkill && isWorthFollowing(link))
        stops.push_back({std::move(link)});
  }
  if (skills.empty())
    return {root};
  llvm::sort(skills);
  return skills;
}

} // namespace

std::vector<std::string> findSkills(llvm::ArrayRef<std::string> roots) {
  llvm::StringSet<> seen;
  std::vector<std::string> skills;
  for (const std::string &root : roots)
    for (std::string &skill : search(root))
      if (std::string real = realPathOf(skill);
          real.empty() || seen.insert(real).second)
        skills.push_back(std::move(skill));
  return skills;
}

} // namespace sj

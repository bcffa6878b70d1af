// The operating systems that a policy can be compiled for.

#ifndef SJ_IR_SYSTEM_H
#define SJ_IR_SYSTEM_H

namespace sj {

enum class System { Linux, MacOS };

#ifdef __APPLE__
inline constexpr System hostSystem = System::MacOS;
#else
inline constexpr System hostSystem = System::Linux;
#endif

} // namespace sj

#endif

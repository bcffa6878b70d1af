# The parsers and the rules: pure functions, with no socket in them.
sj_library(sjProxyCore
  SOURCES ClientHello.cpp Dns.cpp Guard.cpp HttpBody.cpp HttpHead.cpp
    HttpMessage.cpp StubDns.cpp TlsGate.cpp
  PUBLIC sjFormat)

find_path(SJ_asio_INCLUDE asio.hpp REQUIRED)
sj_library(sjProxy
  SOURCES Connection.cpp Dialer.cpp Io.cpp Platform${SJ_PLATFORM}.cpp Server.cpp
  PRIVATE sjProxyCore $<$<PLATFORM_ID:Linux>:sjLandlock> Threads::Threads)
target_include_directories(sjProxy SYSTEM PRIVATE ${SJ_asio_INCLUDE})
# asio 1.22 does not see that clang has coroutines.
target_compile_definitions(sjProxy PRIVATE
  ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE ASIO_NO_DEPRECATED)

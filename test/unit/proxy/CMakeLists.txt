sj_unit_test(ProxyTests
  SOURCES DnsTest.cpp HostTest.cpp HttpTest.cpp TlsTest.cpp
  LINK sjProxyCore)

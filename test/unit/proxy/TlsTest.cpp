// The ClientHello parser, and the gate at the start of a tunnel.

#include "runtime/proxy/ClientHello.h"
#include "runtime/proxy/TlsGate.h"
#include "test/unit/proxy/Support.h"

namespace sj::rt::proxy {
namespace {

std::string counted(size_t width, const std::string &bytes) {
  std::string length;
  while (width--)
    length += static_cast<char>(bytes.size() >> (8 * width));
  return length + bytes;
}

std::string entry(const std::string &name) { return '\0' + counted(2, name); }

std::string names(const std::string &entries) {
  return "\0\0"s + counted(2, counted(2, entries));
}

const std::string helloStart =
    "\3\3" + std::string(32, 'r') + "\0\0\2\x13\1\1\0"s;

std::string body(const std::string &extensions) {
  return helloStart + counted(2, "\xfa\xfa\0\1x"s + extensions);
}

std::string message(const std::string &name) {
  return '\1' + counted(3, body(names(entry(name))));
}

std::string record(const std::string &bytes, char type = 22) {
  return type + "\3\1"s + counted(2, bytes);
}

std::string serverHello(const std::string &random) {
  return record('\2' + counted(3, "\3\3" + random + "rest"));
}

const std::string good = record(message("ok.test"));
const std::string bad = record(message("no.test"));
const std::string accepted = serverHello(std::string(32, 's'));
const std::string retry = serverHello(
    "\xcf\x21\xad\x74\xe5\x9a\x61\x11\xbe\x1d\x8c\x02\x1e\x65\xb8\x91"
    "\xc2\xa2\x11\x16\x7a\xbb\x8c\x5e\x07\x9e\x09\xe2\xc8\xa8\x33\x9c");

TlsGate makeGate() {
  return TlsGate([](const std::string &name) {
    if (name != "ok.test")
      refuseHello("wrong name");
  });
}

std::string judge(const std::string &bytes, TlsGate gate = makeGate()) {
  return outcome([&] { gate.fromClient(bytes); });
}

TEST(ClientHello, GivesTheNormalisedNameOrNone) {
  EXPECT_EQ(readServerName(body(names(entry("OK.test.")))), "ok.test");
  EXPECT_EQ(readServerName(body("")), std::nullopt);
  EXPECT_EQ(readServerName(helloStart), std::nullopt);
}

TEST(ClientHello, RefusesAnyDoubtAboutTheName) {
  auto read = [](const std::string &bytes) {
    return outcome([&] { readServerName(bytes); });
  };
  std::string one = entry("ok.test"), whole = body(names(one));
  EXPECT_HAS(read(body(names(one + one))), "more than one");
  EXPECT_HAS(read(body(names(one) + names(one))), "more than one");
  EXPECT_HAS(read(body(names(entry("no.test\0.ok.test"s)))), "not a host name");
  EXPECT_HAS(read(body(names('\1' + one.substr(1)))), "not a host name");
  EXPECT_HAS(read(body("") + names(one)), "after its extensions");
  for (size_t size = helloStart.size() + 1; size < whole.size(); ++size)
    EXPECT_HAS(read(whole.substr(0, size)), "cut short");
}

TEST(TlsGate, HoldsEveryByteUntilTheHelloIsWhole) {
  auto shred = [](const std::string &name) {
    std::string records;
    for (char byte : message(name))
      records += record({byte});
    return records;
  };
  std::string bytes = shred("ok.test");
  TlsGate gate = makeGate();
  for (size_t at = 0; at + 1 < bytes.size(); ++at)
    ASSERT_EQ(gate.fromClient(bytes.substr(at, 1)), "");
  EXPECT_EQ(gate.fromClient(bytes.substr(bytes.size() - 1)), bytes);
  EXPECT_HAS(judge(shred("no.test")), "wrong name");
}

TEST(TlsGate, OpensForOtherProtocols) {
  for (const std::string &bytes : {"S"s, "\x16\1\0\0\0\0 little-endian"s}) {
    TlsGate gate = makeGate();
    gate.fromServer("220 ready\r\n");
    EXPECT_EQ(gate.fromClient(bytes), bytes);
    EXPECT_FALSE(gate.needsClient());
  }
  TlsGate gate = makeGate();
  EXPECT_EQ(gate.fromClient("\x16"), "");
  EXPECT_EQ(gate.fromClient(""), "\x16");
}

TEST(TlsGate, LetsNothingHideAHello) {
  std::string hello = message("no.test"), warning = record("\1\x5a", 21);
  EXPECT_HAS(judge("\x16\0\0"s + counted(2, hello)), "wrong name");
  EXPECT_HAS(judge(warning + bad), "before the hello is whole");
  EXPECT_HAS(judge(record(hello.substr(0, 9)) + warning), "before the hello");
  EXPECT_HAS(judge(record("") + bad), "malformed record");
  EXPECT_HAS(judge(record(message("ok.test") + hello)), "other than one hello");
  EXPECT_HAS(judge(record("\0\0\0\0"s) + bad), "other than one hello");
  EXPECT_HAS(judge(record("\1\1\0\0"s)), "64 KiB");

  TlsGate gate = makeGate();
  gate.fromClient(good.substr(0, 20));
  EXPECT_HAS(judge("", gate), "cut short");
}

TEST(TlsGate, ChecksTheSecondHelloAskedForOrNot) {
  std::string early = record("\1", 20) + record("early data", 23);
  EXPECT_HAS(judge(good + early + bad), "wrong name");

  TlsGate gate = makeGate();
  EXPECT_EQ(gate.fromClient(good + early), good + early);
  gate.fromServer(retry + record("\1", 20));
  EXPECT_HAS(judge(bad, gate), "wrong name");
  EXPECT_EQ(gate.fromClient(good), good);
  gate.fromServer(accepted);
  EXPECT_TRUE(gate.isOpen());
}

TEST(TlsGate, OpensOnAServerHelloAndLosesNoByte) {
  std::string data = record("early data", 23);
  TlsGate gate = makeGate();
  EXPECT_EQ(gate.fromClient(good + data.substr(0, 7)), good);
  for (char byte : accepted) {
    EXPECT_FALSE(gate.isOpen());
    gate.fromServer({&byte, 1});
  }
  EXPECT_TRUE(gate.isOpen() && gate.needsClient());
  EXPECT_EQ(gate.fromClient(data.substr(7)), data);
  EXPECT_FALSE(gate.needsClient());
}

} // namespace
} // namespace sj::rt::proxy

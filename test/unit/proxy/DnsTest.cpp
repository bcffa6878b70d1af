// The DNS wire format and the stub's answers.

#include "runtime/proxy/StubDns.h"
#include "test/unit/proxy/Support.h"

namespace sj::rt::proxy {
namespace {

constexpr char typeA = 1, typeTxt = 16, typeAaaa = 28;

std::string packet(const std::vector<std::string> &labels, char type = typeA) {
  std::string bytes = "id\1\0\0\1\0\0\0\0\0\0"s;
  for (const std::string &label : labels)
    bytes += static_cast<char>(label.size()) + label;
  return bytes + "\0\0"s + type + "\0\1"s;
}

struct Stub : testing::Test {
  StubDns::Reply ask(const std::vector<std::string> &labels,
                     char type = typeA) {
    return dns.answer(parseQuery(packet(labels, type)).value());
  }
  /// The response code and the number of answers.
  static std::pair<int, int> summary(const StubDns::Reply &reply) {
    return {reply.packet[3] & 15, reply.packet[7]};
  }

  Allowlist list = allow({{Kind::Subdomains, "ok.test", {443}}});
  StubDns dns{list};
};

TEST(Query, IsDroppedIfMalformed) {
  const std::string good = packet({"a", "test"});
  EXPECT_EQ(parseQuery(good + "options")->bytes, good);
  for (size_t size = 0; size < good.size(); ++size)
    EXPECT_FALSE(parseQuery(good.substr(0, size)));
  // A response, an update, no question, two questions, a compressed name.
  for (auto [at, byte] :
       {std::pair{2, '\x80'}, {2, '\x28'}, {5, '\0'}, {5, '\2'}, {12, '\xc0'}})
    EXPECT_FALSE(parseQuery(std::string(good).replace(at, 1, 1, byte) +
                            std::string(300, '\0')));
  std::string label(63, 'a');
  EXPECT_TRUE(parseQuery(packet({label, label, label, std::string(61, 'a')})));
  EXPECT_FALSE(parseQuery(packet({label, label, label, std::string(62, 'a')})));
}

TEST_F(Stub, GivesEachAllowedNameItsOwnStandIn) {
  StubDns::Reply reply = ask({"A", "ok", "test"});
  EXPECT_EQ(reply.packet, "id\x85\x80\0\1\0\1\0\0\0\0\1A\2ok\4test\0\0\1\0\1"
                          "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\x4d\0\1"s);
  EXPECT_FALSE(reply.event);
  EXPECT_EQ(ask({"b", "ok", "test"}).packet.back(), 2);
  EXPECT_EQ(ask({"a", "ok", "test"}).packet.back(), 1);
  EXPECT_EQ(*dns.findName(address("127.77.0.1")), "a.ok.test");
  for (const char *unknown : {"127.77.0.0", "127.77.0.3", "127.0.0.1"})
    EXPECT_FALSE(dns.findName(address(unknown)));
  for (char type : {typeAaaa, typeTxt})
    EXPECT_EQ(summary(ask({"a", "ok", "test"}, type)), std::pair(0, 0));
}

TEST_F(Stub, RefusesOtherNamesAndKeepsProbesQuiet) {
  using enum Event::Outcome;
  for (const auto &[reply, expected] :
       {std::pair{ask({"no", "test"}), Refused},
        {ask({"no", "test"}, typeAaaa), Refused},
        {ask({"a.ok", "test"}), Refused},
        {ask({"a\0"s, "ok", "test"}), Refused},
        {ask({"no", "test"}, typeTxt), Quiet},
        {ask({"wpad"}), Quiet},
        {ask({"1", "2", "0", "192", "in-addr", "arpa"}, 12), Quiet}}) {
    EXPECT_EQ(summary(reply), std::pair(3, 0));
    EXPECT_EQ(reply.event.value().outcome, expected) << reply.event->target;
  }
}

TEST_F(Stub, KnowsLocalhost) {
  EXPECT_TRUE(ask({"LocalHost"}).packet.ends_with("\4\x7f\0\0\1"s));
  EXPECT_TRUE(ask({"localhost"}, typeAaaa)
                  .packet.ends_with('\x10' + std::string(15, '\0') + '\1'));
}

TEST_F(Stub, FailsWhenFullAndForgetsNothing) {
  Query query = *parseQuery(packet({"x"}));
  for (size_t i = 0; i < StubDns::maxNames; ++i) {
    query.name = std::to_string(i) + ".ok.test";
    ASSERT_FALSE(dns.answer(query).event);
  }
  StubDns::Reply reply = ask({"more", "ok", "test"});
  EXPECT_EQ(summary(reply), std::pair(2, 0));
  EXPECT_HAS(reply.event.value().reason, "limit of 65534 names");
  EXPECT_EQ(summary(ask({"0", "ok", "test"})), std::pair(0, 1));
  EXPECT_EQ(*dns.findName(address("127.77.255.254")), "65533.ok.test");
}

} // namespace
} // namespace sj::rt::proxy

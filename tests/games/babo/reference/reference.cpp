// Compares the rules with data from the original server, for scripts/check-babo:
//
//     babo_reference DATA          checks the recorded function results and the packet log
//     babo_reference DATA replay   same as "relan babo replay", so that only this program is cross-built
//     babo_reference trigonometry  prints hashes to compare with those of musl_trigonometry.c
#include <boost/json/parse.hpp>
#include <fstream>
#include <iostream>

#include "core/bytes/text.h"
#include "games/babo/cli/trace.h"
#include "support/babo_fixture.h"

namespace {

using namespace relan;
using namespace relan::babo;
using Case = boost::json::value;

float real(const Case& value) { return std::strtof(value.as_string().c_str(), nullptr); }
Vec vec(const Case& value) { return {real(value.at(0)), real(value.at(1)), real(value.at(2))}; }
int whole(const Case& value) { return value.to_number<int>(); }
uint32_t state(const Case& value) { return value.to_number<uint32_t>(); }

bool same(float ours, float theirs) {
  return std::bit_cast<uint32_t>(ours) == std::bit_cast<uint32_t>(theirs) ||
         (std::isnan(ours) && std::isnan(theirs));
}
bool same(Vec ours, const Case& theirs) {
  return same(ours.x, vec(theirs).x) && same(ours.y, vec(theirs).y) && same(ours.z, vec(theirs).z);
}

Bytes unhex(std::string_view digits) {
  Bytes bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2))
    bytes.push_back(static_cast<uint8_t>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16)));
  return bytes;
}

struct Checker {
  [[nodiscard]] const Map& map(const Case& sample) const {
    return *find_map(maps, sample.at("map").as_string());
  }

  static bool random(const Case& sample) {
    MsvcRandom source{state(sample.at("rng"))};
    const auto& [low, high, out] = std::tie(sample.at("lo"), sample.at("hi"), sample.at("out"));
    const bool agrees = sample.at("kind") == "int"     ? source.integer(whole(low), whole(high)) == whole(out)
                        : sample.at("kind") == "float" ? same(source.real(real(low), real(high)), real(out))
                                                       : same(source.vector(vec(low), vec(high)), out);
    return agrees && source.state == state(sample.at("rng_after"));
  }

  [[nodiscard]] bool shot(const Case& sample) const {
    test::BaboFixture fixture(maps);
    fixture.command("set sv_gameType 0\ndedicate " + map(sample).name);
    fixture.world.vars.server_type = whole(sample.at("server_type"));
    Player& player = fixture.add_player(0, kBlue, 0, static_cast<WeaponId>(whole(sample.at("weapon"))));
    player.now = {vec(sample.at("pos")), vec(sample.at("vel"))};
    player.weapon->spread = real(sample.at("spread"));
    player.weapon->bullets = whole(sample.at("bullets"));
    player.fire_held = real(sample.at("seconds_fired"));
    fixture.world.random.state = state(sample.at("rng"));
    shoot(fixture.world, player, FieldReader(unhex(sample.at("request").as_string())));
    boost::json::array replies;
    for (const auto& sent : fixture.all(Id::kShot)) replies.emplace_back(to_hex(sent.payload));
    return replies == sample.at("replies").as_array() &&
           same(player.weapon->spread, real(sample.at("spread_after"))) &&
           fixture.world.random.state == state(sample.at("rng_after"));
  }

  [[nodiscard]] bool damage(const Case& sample) const {
    test::BaboFixture fixture(maps);
    fixture.command("set sv_gameType 0\ndedicate T-Hall");
    Player& attacker = fixture.add_player(0, kBlue, 0);
    Player& victim = fixture.add_player(1, kRed, 0);
    fixture.world.vars.server_type = whole(sample.at("server_type"));
    fixture.world.vars.photon_type = whole(sample.at("photon_type"));
    fixture.world.vars.sub_game_type = whole(sample.at("sub_game_type"));
    attacker.weapon->muzzle = vec(sample.at("shot_from"));
    victim.life = real(sample.at("life"));
    victim.shield = real(sample.at("shield"));
    victim.immunity = real(sample.at("immune"));
    victim.now.position = vec(sample.at("pos"));
    const float amount = real(sample.at("amount"));
    apply_damage(fixture.world, victim, attacker, static_cast<WeaponId>(whole(sample.at("weapon"))),
                 amount == -1 ? std::nullopt : std::optional(amount));
    return same(victim.life, real(sample.at("life_after"))) &&
           victim.is_alive() == (whole(sample.at("dead")) == 0);
  }

  [[nodiscard]] bool check(std::string_view kind, const Case& sample) const {
    const auto at = [&](const char* key) { return vec(sample.at(key)); };
    if (kind == "rotate") return same(rotate(at("p"), real(sample.at("deg")), at("axis")), sample.at("out"));
    if (kind == "clip") return same(push_out_of_walls(map(sample), at("p")), sample.at("out"));
    if (kind == "bounce")
      return same(reflect(at("v"), at("n")), sample.at("reflected")) &&
             same(reflect(at("v"), at("n")) * 0.65F, sample.at("bounced"));
    if (kind == "spline") {
      const Case& x = sample.at("x");
      return same(bezier(vec(x.at(0)), vec(x.at(1)), vec(x.at(2)), vec(x.at(3)), real(sample.at("t"))),
                  sample.at("out"));
    }
    if (kind == "random") return random(sample);
    if (kind == "shot") return shot(sample);
    if (kind == "damage") return damage(sample);
    Vec end = at("b");
    Vec normal;
    const bool hits = kind == "ray" ? cast_ray(map(sample), at("a"), end, normal)
                                    : hits_sphere(at("a"), end, at("c"), real(sample.at("r")));
    return hits == (whole(sample.at("hit")) != 0) && same(end, sample.at("end")) &&
           (kind != "ray" || same(normal, sample.at("normal")));
  }

  // The generator's state was not recorded, so search for a first draw that reproduces the reply.
  [[nodiscard]] bool can_reproduce(ByteView request, ByteView reply) const {
    constexpr uint32_t kInverse = 0xB9B33155;  // modular inverse of the generator's multiplier
    test::BaboFixture fixture(maps);
    fixture.command("set sv_gameType 0\ndedicate T-Replay");
    Player& player = fixture.add_player(0, kBlue, 0, kSniper);
    player.now.position = at_height(FieldReader(request).words(4, 100), kPlayerRadius);
    for (uint32_t draw = 0; draw < 30000; ++draw) {
      fixture.sent.clear();
      fixture.world.random.state = (draw * 65536 - 2531011) * kInverse;
      shoot(fixture.world, player, FieldReader(request));
      if (std::ranges::equal(ByteView(fixture.sent.at(0).payload).first(19), reply.first(19))) return true;
    }
    return false;
  }

  MapList maps;
};

bool report(std::string_view what, size_t matching, size_t all) {
  std::cout << what << ": " << matching << " of " << all << " match\n";
  return matching == all && all > 0;
}

bool check_log(const Checker& checker, const std::string& path) {
  std::ifstream log(path);
  Bytes request;
  std::vector<bool> results;
  for (std::string line; std::getline(log, line);) {
    const Bytes data = unhex(line.substr(line.find("data=") + 5));
    if (line.starts_with("netlog send")) request = data;
    const Vec origin = FieldReader(request).words(4, 100);
    if (line.starts_with("netlog recv") &&
        !find_map(checker.maps, "T-Replay")->is_wall(truncated(origin.x), truncated(origin.y)))
      results.push_back(checker.can_reproduce(request, data));
  }
  return report("the packet log's bullets", static_cast<size_t>(std::ranges::count(results, true)),
                results.size());
}

void hash_trigonometry() {
  for (const auto& [function, last] :
       {std::pair(&sine, 0x40E231D5U), {&cosine, 0x40E231D5U}, {&arc_tangent, 0x7F800000U}}) {
    uint64_t hash = 0;
    for (uint32_t bits = 0; bits <= last; ++bits)
      hash = hash * 1000003 + std::bit_cast<uint32_t>(function(std::bit_cast<float>(bits | bits << 31)));
    std::cout << hash << "\n";
  }
}

int run(const std::vector<std::string>& words) {
  if (words.at(1) == "trigonometry") return hash_trigonometry(), 0;
  const Checker checker{
      babo::load_maps(words[1] + "/maps", [](const std::string& line) { std::cerr << line << "\n"; })};
  if (words.size() > 2) return babo::replay_trace(checker.maps, std::cin, std::cout), 0;
  bool all_match = check_log(checker, words[1] + "/listen-sniper-walls.netlog");
  for (const char* kind :
       {"rotate", "sphere", "ray", "clip", "bounce", "spline", "random", "shot", "damage"}) {
    std::ifstream file(words[1] + "/golden/" + kind + ".jsonl");
    size_t all = 0;
    size_t matching = 0;
    for (std::string line; std::getline(file, line); ++all) {
      const bool matches = checker.check(kind, boost::json::parse(line));
      if (!matches && matching == all) std::cout << "the first that differs: " << line << "\n";
      matching += matches ? 1 : 0;
    }
    all_match = report(kind, matching, all) && all_match;
  }
  return all_match ? 0 : 1;
}

}  // namespace

int main(int count, char** words) try {
  return run({words, words + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}

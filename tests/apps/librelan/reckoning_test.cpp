// Tests <relan/reckoning.h>
#include <relan/reckoning.h>

#include <cmath>

#include "support/api.h"

namespace relan::test::api_reckoning_test {
namespace {

// OpenCMR2's vector.
constexpr const char* kState =
    "64 00 99 19 ce cc 32 33 ff 1f 00 f0 07 00 66 00 20 80 60 80 00 0d 00 81 2c 01 bf 10 00 00";

std::string encoded(const relan_car_state& state) {
  Bytes bytes(RELAN_CAR_STATE_SIZE);
  EXPECT_EQ(relan_car_state_encode(&state, bytes.data(), bytes.size()), RELAN_OK);
  return spaced(bytes);
}

TEST(CarState, HasItsVectorInBothDirections) {
  const relan_car_state state{.body = {.position = {32, 0, -16},
                                       .velocity = {1, 0, -2},
                                       .right = {0.705F, -0.006F, 0.709F},
                                       .forward = {-0.714F, -0.006F, 0.701F},
                                       .spin = {0, 0.02F, 0},
                                       .drag_speed = 0.2F,
                                       .revs = 4},
                              .progress = 0.5F,
                              .step = 100,
                              .cell = 7,
                              .route_point = 300,
                              .lap = 2,
                              .upright = 1,
                              .throttle = 1};
  EXPECT_EQ(encoded(state), kState);

  relan_car_state read{};
  EXPECT_EQ(relan_car_state_decode(&read, hex(kState).data(), 29), RELAN_INVALID);
  ASSERT_EQ(relan_car_state_decode(&read, hex(kState).data(), 30), RELAN_OK);
  EXPECT_NEAR(read.body.position[2], -16, 0.01);
  EXPECT_NEAR(read.body.forward[0], -0.714, 0.001);
  EXPECT_NEAR(read.steering, 0.007, 0.001);
  EXPECT_EQ(encoded(read), kState);
}

TEST(CarState, WhatIsOutOfRangeIsSentAsTheNearest) {
  const relan_car_state wild{
      .body = {.velocity = {1e9F, 0, NAN}, .drag_speed = 7}, .steering = 9, .route_point = 1024, .lap = -100};
  EXPECT_EQ(encoded(wild),
            "00 00 fd 7f 03 80 fa ff 00 00 00 00 00 00 00 00 00 80 00 80 00 00 00 00 ff 03 7e f8 00 00");
}

class Predictor : public testing::Test {
 protected:
  ~Predictor() override { relan_predictor_destroy(predictor); }

  // The body moves by one along x in each step.
  void report(int step, float x, int snap = 0) {
    const relan_body body{.position = {x}, .velocity = {1}};
    ASSERT_EQ(relan_predictor_report(predictor, static_cast<uint16_t>(step), &body, snap), RELAN_OK);
  }

  float step(int count = 1) {
    while (count-- > 0) EXPECT_EQ(relan_predictor_step(predictor, &shown), RELAN_OK);
    return shown.position[0];
  }

  relan_predictor* predictor = relan_predictor_create();
  relan_body shown{};
};

TEST_F(Predictor, MovesHalfwayAndSnapsOnlyOnceInAWhile) {
  EXPECT_EQ(relan_predictor_step(predictor, &shown), RELAN_AGAIN);
  report(10, 0);
  EXPECT_EQ(step(), 0);
  EXPECT_EQ(step(), 0.5);
  report(9, 500);
  EXPECT_EQ(step(), 1.25);
  report(12, 100, 1);
  EXPECT_EQ(step(), 100);
  report(13, 201, 1);
  EXPECT_EQ(step(), 150);
}

TEST_F(Predictor, RecoversFromTheWrapALongGapAndARestart) {
  for (int number = 65500; number < 65600; ++number) {
    report(number, static_cast<float>(number - 65500));
    ASSERT_NEAR(step(), number - 65500, 2.01);
  }
  step(300);
  report(65900, -50);
  EXPECT_EQ(step(), -50);
  step(100);
  report(1, 7);
  EXPECT_EQ(step(), 7);
}

TEST_F(Predictor, TurnsAndSlowsByDrag) {
  relan_body body{.velocity = {0, 0, 1},
                  .right = {1, 0, 0},
                  .forward = {0, 0, 1},
                  .spin = {0, 0.01F, 0},
                  .drag_speed = 1};
  relan_predictor_report(predictor, 0, &body, 0);
  step(2);
  EXPECT_NEAR(shown.velocity[2], 0.93, 0.001);
  step(49);
  EXPECT_NEAR(shown.forward[0], std::sin(0.49), 0.001);
  body.revs = NAN;
  EXPECT_EQ(relan_predictor_report(predictor, 60, &body, 0), RELAN_INVALID);
}

TEST_F(Predictor, StaysOnThisSideOfWhatItHasHit) {
  report(0, 0);
  const float wall = step(21);
  shown.velocity[0] = 0;
  ASSERT_EQ(relan_predictor_collide(predictor, &shown), RELAN_OK);
  report(4, wall - 2);
  EXPECT_NEAR(step(), wall + 0.5, 0.001);
}

}  // namespace
}  // namespace relan::test::api_reckoning_test

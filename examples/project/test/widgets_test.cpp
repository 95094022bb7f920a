#include <gtest/gtest.h>

#include <widgets/label.hpp>
#include <widgets/size.hpp>

using namespace widgets;

TEST(Label, ShowsWholeNumbers) { EXPECT_EQ(label(12), "12 mm"); }
TEST(Label, ShowsFractions) { EXPECT_EQ(label(2.5), "2.5 mm"); }
TEST(Label, RoundsSums) { EXPECT_EQ(label(0.1 + 0.2), "0.3 mm"); }

TEST(Size, HasAnArea) { EXPECT_EQ((Size{4, 3}).area(), 12); }
TEST(Size, StartsEmpty) { EXPECT_EQ(Size().area(), 0); }
TEST(Size, StartsWithoutAUnit) { EXPECT_EQ(Size().unit, no_unit); }

<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="./sub" errors="0" failures="4" tests="6" time="0" timestamp="2027-01-02T17:58:46Z" doctest_version="2.4.9">
    <testcase classname="sub.cpp" name="spur gears/even teeth" time="0" status="run"/>
    <testcase classname="sub.cpp" name="spur gears/odd teeth/prime" time="0" status="run">
      <failure message="17 == 19" type="CHECK">
sub.cpp:6:
CHECK( 17 == 19 ) is NOT correct!
  values: CHECK( 17 == 19 )

      </failure>
    </testcase>
    <testcase classname="sub.cpp" name="spur gears/odd teeth/square" time="0" status="run">
      <failure message="25 == 24" type="CHECK">
sub.cpp:6:
CHECK( 25 == 24 ) is NOT correct!
  values: CHECK( 25 == 24 )

      </failure>
    </testcase>
    <testcase classname="sub.cpp" name="in/out shafts" time="0" status="run"/>
    <testcase classname="sub.cpp" name="backlash" time="0" status="run">
      <failure message="4 == 3" type="CHECK">
sub.cpp:10:
CHECK( 4 == 3 ) is NOT correct!
  values: CHECK( 4 == 3 )

      </failure>
    </testcase>
    <testcase classname="sub.cpp" name="  Scenario: a worm drive/   Given: one start/    When: turned/    Then: it locks" time="0" status="run">
      <failure message="1 == 2" type="CHECK">
sub.cpp:11:
CHECK( 1 == 2 ) is NOT correct!
  values: CHECK( 1 == 2 )

      </failure>
    </testcase>
  </testsuite>
</testsuites>

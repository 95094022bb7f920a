<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="catch" errors="0" failures="1" tests="4" hostname="tbd" time="0.000" timestamp="2027-01-02T17:58:46Z">
    <testcase classname="catch.global" name="backlash" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <failure message="3 + !off(&quot;mend&quot;) == 3" type="CHECK">
FAILED:
  CHECK( 3 + !off("mend") == 3 )
with expansion:
  4 == 3
at catch.cpp:5
      </failure>
    </testcase>
    <testcase classname="catch.global" name="pitch" time="0.000" status="run">
      <failure message="20 + off(&quot;pitch&quot;) == 20" type="CHECK">
FAILED:
  CHECK( 20 + off("pitch") == 20 )
with expansion:
  21 == 20
at catch.cpp:7
      </failure>
    </testcase>
    <testcase classname="catch.global" name="ratio" time="0.000" status="run"/>
    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>

<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="c" errors="0" failures="1" tests="5" hostname="tbd" time="0.000" timestamp="2027-01-02T13:43:24Z">
    <testcase classname="c.global" name="empty list" time="0.000" status="run"/>
    <testcase classname="c.global" name="clamp limits" time="0.000" status="run"/>
    <testcase classname="c.global" name="clamp limits/just above" time="0.000" status="run">
      <failure message="v==10" type="CHECK">
FAILED:
  CHECK( v==10 )
with expansion:
  11 == 10
at c.cpp:4
      </failure>
    </testcase>
    <testcase classname="c.global" name="clamp limits/inside" time="0.000" status="run"/>
    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>

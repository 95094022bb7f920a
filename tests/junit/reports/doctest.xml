<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="./d" errors="0" failures="1" tests="3" time="0.000132" timestamp="2027-01-02T13:43:10Z" doctest_version="2.4.9">
    <testcase classname="d.cpp" name="span is empty" time="0" status="run"/>
    <testcase classname="d.cpp" name="span slices/front" time="0.000132" status="run">
      <failure message="3 == 2" type="CHECK">
d.cpp:4:
CHECK( size==2 ) is NOT correct!
  values: CHECK( 3 == 2 )

      </failure>
    </testcase>
    <testcase classname="d.cpp" name="span slices/back" time="0" status="run"/>
  </testsuite>
</testsuites>

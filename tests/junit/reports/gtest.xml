<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="2" disabled="1" errors="0" time="0" timestamp="2027-01-02T13:43:08.150" name="AllTests">
  <testsuite name="Rect" tests="5" failures="2" disabled="1" skipped="1" errors="0" time="0" timestamp="2027-01-02T13:43:08.150">
    <testcase name="Area" file="g.cpp" line="2" status="run" result="completed" time="0" timestamp="2027-01-02T13:43:08.150" classname="Rect" />
    <testcase name="Grow" file="g.cpp" line="3" status="run" result="completed" time="0" timestamp="2027-01-02T13:43:08.150" classname="Rect">
      <failure message="g.cpp:3&#x0A;Expected equality of these values:&#x0A;  40+1&#x0A;    Which is: 41&#x0A;  42" type=""><![CDATA[g.cpp:3
Expected equality of these values:
  40+1
    Which is: 41
  42]]></failure>
      <failure message="g.cpp:3&#x0A;Value of: false&#x0A;  Actual: false&#x0A;Expected: true" type=""><![CDATA[g.cpp:3
Value of: false
  Actual: false
Expected: true]]></failure>
    </testcase>
    <testcase name="Gpu" file="g.cpp" line="4" status="run" result="skipped" time="0" timestamp="2027-01-02T13:43:08.150" classname="Rect">
      <skipped message="g.cpp:4&#x0A;no device"><![CDATA[g.cpp:4
no device]]></skipped>
    </testcase>
    <testcase name="DISABLED_Old" file="g.cpp" line="5" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Rect" />
    <testcase name="Throws" file="g.cpp" line="6" status="run" result="completed" time="0" timestamp="2027-01-02T13:43:08.150" classname="Rect">
      <failure message="unknown file&#x0A;C++ exception with description &quot;bad rect&quot; thrown in the test body." type=""><![CDATA[unknown file
C++ exception with description "bad rect" thrown in the test body.]]></failure>
    </testcase>
  </testsuite>
  <testsuite name="Small/P" tests="2" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2027-01-02T13:43:08.150">
    <testcase name="Even/0" value_param="2" file="g.cpp" line="7" status="run" result="completed" time="0" timestamp="2027-01-02T13:43:08.150" classname="Small/P" />
    <testcase name="Even/1" value_param="4" file="g.cpp" line="7" status="run" result="completed" time="0" timestamp="2027-01-02T13:43:08.150" classname="Small/P" />
  </testsuite>
</testsuites>

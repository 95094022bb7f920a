<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="2" failures="1" disabled="0" errors="0" time="0" timestamp="2027-01-02T18:05:14.184" name="AllTests">
  <testsuite name="Gear" tests="2" failures="1" disabled="0" skipped="0" errors="0" time="0" timestamp="2027-01-02T18:05:14.184">
    <testcase name="Pitch" file="gt.cpp" line="4" status="run" result="completed" time="0" timestamp="2027-01-02T18:05:14.184" classname="Gear">
      <failure message="gt.cpp:5&#x0A;Expected equality of these values:&#x0A;  20 + off(&quot;pitch&quot;)&#x0A;    Which is: 21&#x0A;  20" type=""><![CDATA[gt.cpp:5
Expected equality of these values:
  20 + off("pitch")
    Which is: 21
  20]]></failure>
    </testcase>
    <testcase name="Ratio" file="gt.cpp" line="8" status="run" result="completed" time="0" timestamp="2027-01-02T18:05:14.185" classname="Gear" />
  </testsuite>
</testsuites>
